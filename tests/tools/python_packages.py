"""Small wheels, an index that serves them, and a look into the salvage."""

import base64
import hashlib
import io
import os
import random
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

from dua_clean.disposal import archive
from fixtures.build import write
from tests.support.driver import real_tool

PYTHON = os.path.realpath(sys.executable)
SIZE = 400_000  # of the data in each wheel, which does not compress

# It notes no request, and asks for a password below /private.
_SERVER = """
import base64, http.server, sys
class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments): pass
    def end_headers(self):
        self.send_header("ETag", '"1"')  # without one, pip caches nothing
        super().end_headers()
    def do_GET(self):
        password = "Basic " + base64.b64encode(b"me:hunter2").decode()
        if self.path.startswith("/private") and self.headers["Authorization"] != password:
            return self.send_error(401)
        super().do_GET()
server = http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""
# A build backend that needs nothing else, and whose editable wheel is ready in the project.
BACKEND = """
import glob, os, shutil
def build_editable(directory, *arguments, **options):
    return os.path.basename(shutil.copy(glob.glob("*.whl")[0], directory))
build_wheel = build_editable
"""


def tool(directory, name, *words, **variables):
    program = str(name) if "/" in str(name) else real_tool(name)
    command = [program, *map(str, words)]
    done = subprocess.run(command, cwd=directory, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(directory, name, version="1.0", requires=(), files=None, tag="py3-none-any", about=""):
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {one}\n" for one in requires)
    contents = files or {
        f"{name}/__init__.py": f"VERSION = '{version}'\ndef main(): print(VERSION)\n".encode(),
        f"{name}/data.bin": random.Random(info).randbytes(SIZE),
        f"{info}/entry_points.txt": f"[console_scripts]\nrun-{name} = {name}:main\n".encode(),
    }
    contents[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}{about}".encode()
    )
    contents[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n".encode()
    record, packed = "", io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file, data in contents.items():
            archive.writestr(file, data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            record += f"{file},sha256={digest},{len(data)}\n"
        archive.writestr(f"{info}/RECORD", f"{record}{info}/RECORD,,\n")
    file = f"{name}-{version}-py3-none-any.whl"
    return write(directory, {file: packed.getvalue()}) / file


class Index:
    """It lies outside home. Its part `public` is open, and `private` needs a password."""

    def __init__(self, directory):
        self.directory, self._port = write(directory, {}), 0

    def add(self, name, *details, part="public", **options):
        return wheel(self.directory / part / name.replace("_", "-"), name, *details, **options)

    def url(self, part="public", password=""):
        return f"http://{password and f'me:{password}@'}127.0.0.1:{self._port}/{part}"

    @contextmanager
    def serving(self):
        words = [PYTHON, "-I", "-c", _SERVER, str(self._port)]
        with subprocess.Popen(
            words, cwd=self.directory, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as server:
            try:
                self._port = int(server.stdout.readline())
                yield self
            finally:
                server.kill()


def site_packages(environment):
    return next(environment.glob("lib/python*/site-packages"))


def packages_in(environment):
    return sorted(path.name.removesuffix(".dist-info") for path in site_packages(environment).glob("*-info"))


def salvaged(directory):
    """The bytes of each file below `directory` that the salvage holds, by relative path."""
    found = {}
    for saved in Path.home().glob(".local/state/dua-clean/salvage/*/*.tar.zst"):
        with archive.opened(str(saved)) as members:
            for member in members:
                path = Path("/", member.name)
                if member.isfile() and path.is_relative_to(directory):
                    found[str(path.relative_to(directory))] = members.extractfile(member).read()
    return found
