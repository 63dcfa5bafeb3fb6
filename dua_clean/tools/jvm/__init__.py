"""Java and its kin: Gradle, Maven, sbt, Clojure and SDKMAN."""

from dua_clean.model.cache import Cache
from dua_clean.model.lazy import lazy
from dua_clean.model.reasons import Code, review
from dua_clean.model.rule import Rule
from dua_clean.model.tool import Referrer, Tool
from dua_clean.model.toolchain import PinFile, VersionManager
from dua_clean.tools.shared.pin_syntax import found_by, tool_versions, version_pins
from dua_clean.tools.shared.rows import DATA, download, fixed, own_command
from dua_clean.tools.shared.way_back import wrapper_script

_GRADLE = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")

_SOURCE = ("*.java", "*.kt", "*.scala", "*.groovy", "*.clj", "src/main/")

_DAEMONS = ("GradleDaemon", "org.gradle.launcher")
_SHARED_CACHES = ("{modules,jars,journal,transforms,build-cache}-[0-9]*/",)
# The first few are in `build`, and the rest in `.gradle` and `.cxx`.
_GRADLE_PRIVATE = (
    *("/classes/**/*.class", "/intermediates/", "/.transforms/", "/kotlin/*/cacheable/"),
    *(
        "/tmp/kotlin-classes/",
        "/tmp/*/previous-compilation-data.bin",
        "/reports/problems/problems-report.html",
    ),
    *(f"/[0-9]*.[0-9]*/{name}/*.bin" for name in ("executionHistory", "fileHashes", "fileChanges")),
    "/[0-9]*.[0-9]*/checksums/*-checksums.bin",
    *("/configuration-cache/", "/buildOutputCleanup/", "**/CMakeFiles/**/*.o"),
)
_TOOLCHAIN = r"""(?:JavaLanguageVersion\.of\s*\(|jvmToolchain\s*\(?|toolchainVersion\s*=)\s*["']?(\d+)"""
_GRADLE_SCRIPT = PinFile(
    "java",
    found_by("java", _TOOLCHAIN),
    ("gradle-daemon-jvm.properties",),
    r"\.gradle(\.kts)?$",
    (".gradle", ".gradle.kts"),
)

# fmt: off
_RULES = (
    Rule("maven", "Maven", ("target",), "mvn package", beside=("pom.xml",), data=DATA,
         signs=("classes/", "test-classes/", "maven-*/", "generated-*sources/", "surefire-reports/"),
         source=_SOURCE,
         evidence=lazy(f"{__name__}.outputs", "of_maven"), way_back=wrapper_script("mvnw", "package")),
    Rule("sbt", "Scala", ("target", "project/target"), "sbt compile", beside=("build.sbt",), data=DATA,
         signs=("streams/", "scala-*/", "global-logging/", "config-classes/", "task-temp-directory/", "out/"),
         source=("build.sbt", *_SOURCE),
         private=("/streams/", "**/zinc/inc_compile*.zip", "**/*classes/**/*.class")),
    Rule("metals", "Scala", (".bloop", ".metals"), "import the build in the editor",
         beside=("build.sbt", "pom.xml"), private=("/*/bloop-*-classes/",)),
    Rule("gradle", "Gradle", ("build", ".gradle", ".cxx", ".kotlin", ".externalNativeBuild"), "gradle build",
         beside=_GRADLE, data=DATA, source=(*_GRADLE, *_SOURCE),
         signs=("classes/", "intermediates/", "generated/", "tmp/", "libs/*.jar", "kotlin/", "reports/",
                "outputs/", "test-results/"),
         precious=("/gradle.properties", "/init.d/", "/*.jks", "/*.keystore"),
         evidence=lazy(f"{__name__}.outputs", "of_gradle"), private=_GRADLE_PRIVATE,
         way_back=wrapper_script("gradlew", "build")),
    Rule("clojure", "Clojure", (".cpcache",), "clj -P", beside=("deps.edn",), private=("/*.cp", "/*.basis")),
    Rule("leiningen", "Clojure", ("target",), "lein compile", beside=("project.clj",),
         inside=("stale/", "*/stale/"), source=_SOURCE, data=DATA, private=("**/classes/**/*.class",)),
)

_CACHES = (
    fixed("gradle", "$GRADLE_USER_HOME/daemon", "~/.gradle/daemon", children=("[0-9]*/daemon-*.out.log",),
          stays=("[0-9]*/registry.bin*", "CACHEDIR.TAG"), daemons=_DAEMONS),
    Cache("gradle", ("$GRADLE_USER_HOME/caches", "~/.gradle/caches"),
          review(Code.CACHE, "Gradle fetches it again, but only from repositories that still exist"),
          rebuild="gradle build", children=("[0-9]*.[0-9]*/", *_SHARED_CACHES), signs=_SHARED_CACHES,
          stays=("CACHEDIR.TAG", "keyrings", "*.properties", "user-id.txt*", ".tmp"),
          locks=("*/*.lock", "*/*/*.lock"), daemons=_DAEMONS),
    Cache("gradle", ("$GRADLE_USER_HOME/wrapper/dists", "~/.gradle/wrapper/dists"),
          download("a project's wrapper downloads it again"), rebuild="./gradlew", each="gradle-*",
          locks=("*/*.lck",)),
    Cache("maven", ("~/.m2/repository",),
          own_command("mvn dependency:purge-local-repository",
          "what `mvn install` put there is only there")),
)

_MANAGERS = (
    VersionManager("sdkman", homes=("$SDKMAN_DIR", "~/.sdkman"), installs="candidates",
                   installs_variable="SDKMAN_CANDIDATES_DIR", install="sdk install {tool} {version}"),
)
# fmt: on

TOOLS = (
    Tool(
        "jvm",
        rules=_RULES,
        caches=_CACHES,
        version_managers=_MANAGERS,
        pin_files=(
            version_pins("java"),
            version_pins("scala"),
            PinFile("", tool_versions, (".sdkmanrc",)),
            _GRADLE_SCRIPT,
        ),
        package_stores=("~/.m2/repository", "~/.gradle"),
        processes="java|gradlew?|mvnw?|sbt|scala|kotlinc?|clj|clojure",
        at_work=r"^java .*(plexus\.classworlds\.launcher|GradleWrapperMain|gradle-wrapper\.jar)",
        homes=("$GRADLE_USER_HOME",),
        referrers=(
            Referrer("{~/.gradle,$GRADLE_USER_HOME}/gradle.properties"),
            Referrer("~/{.m2/toolchains.xml,.m2/settings.xml,.mavenrc}"),
        ),
        installs=(
            "{~/.jenv,$JENV_ROOT}/versions/*",
            "{~/.jdks,~/Library/Java/JavaVirtualMachines,/Library/Java/JavaVirtualMachines}/*",
        ),
    ),
)
