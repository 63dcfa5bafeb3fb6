"""Swift, Xcode and CocoaPods."""

import os
from dataclasses import replace

from dua_clean.model import paths
from dua_clean.model.cache import Cache
from dua_clean.model.rule import Rule
from dua_clean.model.store import CheckoutStore
from dua_clean.model.tool import Tool
from dua_clean.tools.shared import checkouts
from dua_clean.tools.shared.pin_syntax import version_pins
from dua_clean.tools.shared.rows import DATA, STATE, download, own_command
from dua_clean.tools.shared.way_back import locked_install

_SWIFT_CLONES = ("**/checkouts/*", "**/repositories/*")
_XCODE_PRIVATE = ("**/Intermediates.noindex/", "**/ModuleCache.noindex/", "**/Index.noindex/")

_XCODE_DOCUMENTS = (".xcodeproj", ".xcworkspace", ".playground", "/Package.swift")


# fmt: off
_RULES = (
    Rule("swift", "Swift", (".build",), "swift build", beside=("Package.swift",),
         clones=_SWIFT_CLONES, data=DATA, locks=(".lock",), locks_in_tmp=True,
         private=(*_XCODE_PRIVATE, "**/ModuleCache/", "**/index/store/", "**/*.build/**/*.o",
                  "!**/checkouts/**")),
    Rule("derived-data", "Swift", ("DerivedData",), "xcodebuild", clones=_SWIFT_CLONES, data=STATE,
         beside=("Package.swift", "Podfile.lock", "*.xcodeproj/", "*.xcworkspace/"), private=_XCODE_PRIVATE),
    Rule("cocoapods", "Swift", ("Pods",), "pod install", beside=("Podfile.lock",), recipes=("Podfile",),
         way_back=locked_install("Podfile.lock", "pod install --deployment")),
)

_CACHES = (
    Cache("xcode", ("~/Library/Developer/Xcode",), download("only a device on that build brings it back"),
          each="* DeviceSupport/*", programs=("Xcode",)),
    Cache("simulators", ("~/Library/Developer/CoreSimulator/Devices",),
          own_command("xcrun simctl delete unavailable", "each device holds its apps' data")),
    Cache("cocoapods", ("~/Library/Caches/CocoaPods",), own_command("pod cache clean --all",
          "pods lock it")),
)
# fmt: on


def _workspace(state: str) -> list[checkouts.Checkout]:
    if (data := checkouts.content(f"{state}/info.plist")) is None:
        return []
    import plistlib  # only a Mac pays for the XML parser

    try:
        document = plistlib.loads(data)
    except Exception as error:  # plistlib lets through whatever its parsers raise
        raise checkouts.BadRecord("is not a property list") from error
    return [_with_its_directory(record) for record in checkouts.under_keys(document, ("WorkspacePath",))]


def _with_its_directory(record: checkouts.Checkout) -> checkouts.Checkout:
    """Xcode names a document, and usually the whole directory that held it is what was deleted."""
    checkout = record.checkout.removesuffix("/project.xcworkspace")
    if checkout.endswith(_XCODE_DOCUMENTS) and not os.path.lexists(paths.parent(checkout)):
        checkout = paths.parent(checkout)
    return replace(record, checkout=checkout)


TOOLS = (
    Tool(
        "apple",
        rules=_RULES,
        caches=_CACHES,
        checkout_stores=(
            CheckoutStore(
                "xcode", "~/Library/Developer/Xcode/DerivedData", read=_workspace, rebuild="xcodebuild"
            ),
        ),
        pin_files=(version_pins("swift"),),
        processes="swift.*|xcodebuild|pod",
    ),
)
