"""Projects that the real tools install, from local packages, so that no registry is needed."""

import base64
import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import time
import zipfile

from fixtures.build import git, repository, write
from tests.support.driver import real_tool


def tool(project, name, *words):
    program = name if "/" in str(name) else real_tool(name)
    done = subprocess.run([program, *map(str, words)], cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def tarball(name):
    packed = io.BytesIO()
    files = {
        "package.json": json.dumps({"name": name, "version": "1.0.0"}),
        "index.js": "module.exports = 42\n",
    }
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for file, text in (files | {"fixture.db": "", "key.pem": ""}).items():
            entry = tarfile.TarInfo(f"package/{file}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def wheel(name):
    info, packed = f"{name}-1.0.dist-info", io.BytesIO()
    files = {
        f"{name}/__init__.py": "ANSWER = 42\n",
        f"{name}/fixture.db": "",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    digests = (base64.urlsafe_b64encode(hashlib.sha256(t.encode()).digest()).decode() for t in files.values())
    record = [
        f"{f},sha256={d.rstrip('=')},{len(t)}\n" for (f, t), d in zip(files.items(), digests, strict=True)
    ]
    with zipfile.ZipFile(packed, "w") as archive:
        for file, text in (files | {f"{info}/RECORD": "".join(record) + f"{info}/RECORD,,\n"}).items():
            archive.writestr(file, text)
    return {f"vendor/{name}-1.0-py3-none-any.whl": packed.getvalue()}


def node(project, manager):
    """Returns the install, and a file of a package in it."""
    real_tool("node")
    manifest = {"name": "app", "version": "1.0.0", "dependencies": {"left": "file:vendor/left.tgz"}}
    files = {"package.json": json.dumps(manifest), "vendor/left.tgz": tarball("left")}
    repository(project, files | {".gitignore": "node_modules\n"})
    write(project.parents[1], {".npmrc": "audit=false\nupdate-notifier=false\n"})
    write(
        project.parents[1], {".yarnrc": f'cache-folder "{project.parents[1]}/.cache/yarn"\n'}
    )  # root's is shared
    tool(project, manager, "install", "--offline")
    committed(project)
    return project / "node_modules", (project / "node_modules/left/index.js").resolve()


def python(project, installer, name=".venv", seeded=True):
    files = wheel("left") | wheel("extra") | {".gitignore": f"/{name}\n"}
    if installer == "uv":
        source = '[tool.uv.sources]\nleft = { path = "vendor/left-1.0-py3-none-any.whl" }\n'
        head = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = ["left"]\n'
        repository(project, files | {"pyproject.toml": head + source})
        tool(project, "uv", "sync", "--offline", "--python", os.path.realpath(sys.executable))
        committed(project)
    else:
        repository(project, files | {"requirements.txt": "--no-index\n--find-links vendor\nleft\n"})
        tool(project, sys.executable, "-m", "venv", name, *([] if seeded else ["--without-pip"]))
        pip = [project / name / "bin/pip"] if seeded else [sys.executable, "-m", "pip", "--python", name]
        tool(project, *pip, "install", "-r", "requirements.txt")
    return project / name, next((project / name).glob("lib/*/site-packages/left/__init__.py"))


def installed(project, by):
    return python(project, by) if by in ("pip", "uv") else node(project, by)


def committed(project):
    git(project, "add", "-A")
    git(project, "commit", "-q", "--allow-empty", "-m", "Lock")


def later(file, text):
    """Write a file as if ten minutes from now."""
    write(file.parent, {file.name: text})
    os.utime(file, (time.time() + 600,) * 2)
