"""A registry on a local port, and projects that the real package managers install from it."""

import base64
import gzip
import hashlib
import io
import json
import os
import random
import subprocess
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

from fixtures.build import git, repository, write
from tests.support.driver import real_tool

BULK = 200_000  # bytes in each package that no compression shrinks
LONG_NAME = "lib/" + "a-long-directory/" * 12 + "and-a-long-name" * 8 + ".js"
# By name and version, the rest of each manifest.
PACKAGES = {
    "left": {
        "1.0.0": {"dependencies": {"@in/ner": "^1.0.0"}},
        "2.0.0": {"dependencies": {"@in/ner": "^1.0.0"}},
    },
    "@in/ner": {"1.0.0": {}, "2.0.0": {}},
    "right": {"1.0.0": {"bin": {"right": "index.js"}}, "2.0.0": {}},
    "checker": {"1.0.0": {}},
    "plugin": {"1.0.0": {"peerDependencies": {"left": "^2.0.0", "right": "^1.0.0"}}},
}


def tarball(name, version="1.0.0", form=tarfile.PAX_FORMAT, **manifest):
    files = {
        "package.json": json.dumps({"name": name, "version": version, **manifest}).encode(),
        "index.js": f"#!/usr/bin/env node\nmodule.exports = '{name} {version}'\n".encode(),
        "bulk.bin": random.Random(name + version).randbytes(BULK),
        f"only-in-{version}.js": b"module.exports = 'late'\n",
        LONG_NAME: f"// {name}\n".encode(),
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=form) as archive:
        for file, content in files.items():
            entry = tarfile.TarInfo(f"package/{file}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return gzip.compress(packed.getvalue(), 1, mtime=0)


def integrity(content):
    return "sha512-" + base64.b64encode(hashlib.sha512(content).digest()).decode()


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.pages, self._documents = f"http://127.0.0.1:{self.server_port}", {}, {}
        for name, versions in PACKAGES.items():
            for version, manifest in versions.items():
                self.publish(name, version, **manifest)

    def publish(self, name, version, **manifest):
        path = f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        content = self.pages[path] = tarball(name, version, **manifest)
        sha1 = hashlib.sha1(content).hexdigest()
        dist = {"tarball": self.url + path, "integrity": integrity(content), "shasum": sha1}
        document = self._documents.setdefault(name, {"name": name, "versions": {}, "time": {}})
        document["versions"][version] = {"name": name, "version": version, "dist": dist, **manifest}
        document["time"][version] = "2020-01-01T00:00:00.000Z"
        document["dist-tags"] = {"latest": max(document["versions"])}
        self.pages[f"/{name}"] = json.dumps(document).encode()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        page = self.server.pages.get(unquote(self.path))
        self.send_response(200 if page else 404)
        self.send_header("Content-Length", str(len(page or b"")))
        self.end_headers()
        return page or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(home, monkeypatch):
    """With every manager of this home pointed at it."""
    real_tool("node")
    with Registry() as registry:
        threading.Thread(target=registry.serve_forever, args=(0.01,), daemon=True).start()
        settings = {
            ".npmrc": f"registry={registry.url}/\naudit=false\nfetch-retries=0\nupdate-notifier=false\n",
            ".yarnrc": f'registry "{registry.url}"\ndisable-self-update-check true\n'
            f'cache-folder "{home}/.cache/yarn"\n',
            ".yarnrc.yml": f"npmRegistryServer: {registry.url}\nunsafeHttpWhitelist: [127.0.0.1]\n"
            "nodeLinker: node-modules\nenableTelemetry: false\n",
        }
        write(home, settings)
        monkeypatch.setenv("pnpm_config_update_notifier", "false")
        monkeypatch.setenv("DENO_NO_UPDATE_CHECK", "1")
        try:
            yield registry
        finally:  # on a skip too, or the thread would spin on its closed socket
            registry.shutdown()


def manage(project, manager, *words):
    """`berry` is Yarn's newer line, which is installed as `yarn-berry` beside Yarn 1."""
    program = real_tool("yarn-berry" if manager == "berry" else manager)
    if manager == "berry" and not (link := Path(os.environ["TMPDIR"], "bin/yarn")).is_symlink():
        link.symlink_to(program)
    done = subprocess.run([program, *map(str, words)], cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed(project, manager, *options, **manifest):
    """Returns `node_modules`. What the manager wrote beside it is committed."""
    files = {"package.json": json.dumps({"name": project.name, "version": "1.0.0", **manifest})}
    repository(project, files | {".gitignore": "node_modules\n.yarn\n.pnp*\n"})
    manage(project, manager, "install", *options)
    commit(project)
    return project / "node_modules"


def commit(project):
    git(project, "add", "-A")
    git(project, "commit", "-q", "--allow-empty", "-m", "Lock")


def loads(project, *names):
    """What each of these packages exports."""
    script = "for (const name of process.argv.slice(1)) console.log(require(name))"
    return manage(project, "node", "-e", script, *names).splitlines()
