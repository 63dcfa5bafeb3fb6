"""Web frameworks, bundlers and other tools that run on Node."""

from dua_clean.model.cache import Cache, Sources
from dua_clean.model.candidate import Find
from dua_clean.model.evidence import Evidence
from dua_clean.model.lazy import lazy
from dua_clean.model.options import Scope
from dua_clean.model.rule import Rule
from dua_clean.model.tool import Tool
from dua_clean.tools.shared.rows import DATA, HEX, STATE, download, fixed, library, native, xdg

_BUILD = lazy(f"{__package__}.rebuild", "build")

_TRACED = lazy(f"{__package__}.evidence", "traced_copies")
_VITE = ("/deps/", "/deps_ssr/", "/deps_temp*/", "/deps_*_temp_*/")
_NEXT = ("webpack/", "rspack/", "turbopack/", "swc/", "images/", "eslint/", ".tsbuildinfo")

# fmt: off
# By the directory's name, where only its tool reads and writes.
_PRIVATE = {
    ".next": (*(f"{top}/cache/{name}" for top in ("", "/dev") for name in _NEXT),
              "/dev/build/", "/dev/server/", "/dev/static/"),
    ".angular": ("/cache/[0-9]*.[0-9]*.[0-9]*/",),
    ".turbo": ("/cache/*.tar.zst", "/cache/*-meta.json", "/cache/*-manifest.json", "/daemon/"),
    ".parcel-cache": ("/data.mdb", "/lock.mdb", f"/{HEX * 16}*", "/requestGraph-*", "/snapshot-*.txt"),
    ".vite": _VITE,
    ".vitepress/cache": _VITE,
    ".nyc_output": (f"/{HEX * 8}-{HEX * 4}-*.json", "/processinfo/"),
    ".nx/cache": (f"/{'[0-9]' * 15}*/", "/terminalOutputs/"),
    ".nx/workspace-data": ("/*.nxt", "/project-graph.json", "/file-map.json", "/source-maps.json", "/d/"),
}
# fmt: on


def _evidence(find: Find, scope: Scope) -> Evidence:
    copies: Evidence = _TRACED(find, scope)
    places = (its for name, its in _PRIVATE.items() if find.path.endswith(f"/{name}"))
    return copies._replace(private=next(places, ()))


# fmt: off
_RULES = (
    Rule("web", "Web",
         (".next", ".nuxt", ".svelte-kit", ".astro", ".angular", ".turbo", ".parcel-cache", ".vite",
          ".docusaurus", ".nyc_output", ".nx/cache", ".nx/workspace-data", ".expo", "storybook-static"),
         "npm run build", beside=("package.json",), together=(".nx/workspace-data", ".nx/cache"),
         data=(*STATE, "/standalone/**/*.db", "/standalone/**/*.sqlite*", "/content.db",
         "!**/node_modules/**"),
         way_back=_BUILD, evidence=_evidence),
    Rule("vite", "Web", ("dist",), "vite build",
         beside=("vite.config.*",), inside=("assets/",), says=("index.html", "assets/"), data=DATA,
         way_back=_BUILD),
    Rule("next-export", "Web", ("out",), "next build", inside=("_next/",),
         says=("../next.config.*", r"""output['"]?\s*:\s*['"]export"""), data=DATA,
         way_back=_BUILD),
    Rule("nitro", "Web", (".output",), "nuxt build", beside=("package.json",), inside=("nitro.json",),
         data=DATA, way_back=_BUILD, evidence=_TRACED),
    Rule("vitepress", "Web", (".vitepress/dist", ".vitepress/cache"), "vitepress build",
         evidence=_evidence),
    Rule("tsc", "Node", ("dist", "out-tsc"), "tsc --build --force", survivors=True,
         says=("../tsconfig*.json", r'"outDir"\s*:\s*"(\./)?(dist|out-tsc)\b'), data=DATA),
    Rule("istanbul", "Node", ("coverage",), "run the tests with coverage", survivors=True,
         beside=("package.json",), inside=("lcov.info", "coverage-final.json", "lcov-report/prettify.js")),
    Rule("node-gyp", "Node", ("build",), "node-gyp rebuild",
         beside=("binding.gyp",), inside=("config.gypi",), data=DATA,
         private=("/*/obj.target/**/*.o", "/*/.deps/")),
)

_HEADERS = "{,iojs-}[0-9]*.[0-9]*.[0-9]*/"
_CACHES = (
    native("node-gyp", "node-gyp", "$npm_config_devdir", children=(_HEADERS,), signs=("*/installVersion",),
           sources=Sources(_HEADERS, ("/installVersion",))),
    fixed("node-gyp", "~/.node-gyp", children=(_HEADERS,), signs=("*/installVersion",),
          sources=Sources(_HEADERS, ("/installVersion",))),
    native("electron", "electron", "$electron_config_cache",
           children=(f"{{{HEX * 64}/,https*/,}}{{*-v[0-9]*.zip,SHASUMS256.txt*}}",)),
    native("typescript", "typescript", sources=Sources("[0-9]*.[0-9]*/node_modules/"),
           children=("[0-9]*.[0-9]*/{node_modules/,package.json,package-lock.json}",)),
    fixed("prisma", *xdg("prisma"), children=(f"master/{HEX * 40}/",)),
    Cache("playwright", xdg("ms-playwright", "$PLAYWRIGHT_BROWSERS_PATH"),
          download("a project's tests may need this very build"),
          library("ms-playwright", "$PLAYWRIGHT_BROWSERS_PATH"), "npx playwright install",
          each="*-[0-9]*[0-9]"),
)
# fmt: on

WEB = Tool(
    "web",
    rules=_RULES,
    caches=_CACHES,
    processes=r"tsc|tsx|vite(st)?|esbuild|webpack|turbo|nx|jest|next(-.*)?|nux[it]|astro|ng|gatsby|remix|parcel|rollup"
    r"|rspack|storybook|expo|metro|electron|pm2",
)
