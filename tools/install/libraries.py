"""Copies the system libraries that an installation needs into it, with their licences."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from layout import DOCS

LIBRARIES = "libexec/yoke/libraries"
LICENCES = f"{DOCS}/libraries"
COMMON_LICENCES = Path("/usr/share/common-licenses")
INDEX = """\
The shared libraries in {folder} were copied from {system}.
Only their names and library search paths were changed. Each is loaded at run time, and you may
replace it with a build of your own under the same file name.

PACKAGE.txt is the copyright file of a library's package, and common-licenses/ has the licences
that those files refer to. `apt-get source SOURCE=VERSION` downloads a library's source.

{rows}
"""


def run_module(module: str, *arguments: str | Path) -> None:
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"  # where patchelf may be
    command = sys.executable, "-m", module, *arguments
    subprocess.run(command, env=os.environ | {"PATH": path}, check=True)


def bundle_libraries(prefix: Path) -> str:
    """Copies in what manylinux does not let a program expect, and returns the platform's tag.

    auditwheel works only on wheels, and cannot tell where a wheel's data files will be. So the
    prefix goes through it as the one package of a wheel that is then thrown away.
    """
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        notes = scratch / "plain/prefix-0.dist-info"
        notes.mkdir(parents=True)
        tag = f"py3-none-linux_{platform.machine()}"
        (notes / "WHEEL").write_text(f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n")
        (notes / "METADATA").write_text("Metadata-Version: 2.1\nName: prefix\nVersion: 0\n")
        shutil.move(prefix, notes.parent / "prefix")
        run_module("wheel", "pack", notes.parent, "--dest-dir", scratch)
        (plain,) = scratch.glob("*.whl")
        flags = f"--lib-sdir=/{LIBRARIES}", "--zip-compression-level=0", "--exclude=libmujoco.so*"
        run_module("auditwheel", "repair", plain, "--wheel-dir", scratch / "repaired", *flags)
        (repaired,) = scratch.glob("repaired/*.whl")
        run_module("wheel", "unpack", repaired, "--dest", scratch)
        shutil.move(scratch / "prefix-0/prefix", prefix)
        return repaired.stem.split("-")[-1].split(".")[-1]


def ask_dpkg(*arguments: str) -> str:
    """The answer, which is empty if there is none or no dpkg."""
    if not shutil.which("dpkg-query"):
        return ""
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout


def copy_licence(library: str, folder: Path) -> str:
    """Copies the licence of the system's library with this file name. Returns its row."""
    package = ask_dpkg("--search", f"*/{library}").partition(": ")[0].split(", ")[0]
    name = package.partition(":")[0]  # without its architecture
    notice = Path("/usr/share/doc", name, "copyright")
    if not package or not notice.exists():
        print(f"Found no licence for {library}; do not pass this wheel on", file=sys.stderr)
        return f"{library:32}its licence was not found"
    shutil.copyfile(notice, folder / f"{name}.txt")
    source = ask_dpkg("--show", "--showformat=${source:Package}=${source:Version}", package)
    return f"{library:32}{name:28}{source}"


def copy_licences(prefix: Path) -> None:
    folder = prefix / LICENCES
    folder.mkdir()
    if COMMON_LICENCES.exists():
        shutil.copytree(COMMON_LICENCES, folder / COMMON_LICENCES.name)
    rows = [f"{'LIBRARY':32}{'PACKAGE':28}SOURCE=VERSION"]
    for file in sorted((prefix / LIBRARIES).iterdir()):
        rows.append(copy_licence(re.sub(r"-[0-9a-f]{8}\.", ".", file.name), folder))
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    text = INDEX.format(folder=LIBRARIES, system=system, rows="\n".join(rows))
    (folder / "README.txt").write_text(text)
