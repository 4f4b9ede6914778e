"""usage: deb.py BUILD VERSION    packs an installation in /usr as BUILD/yoke_VERSION_MACHINE.deb"""

import email.utils
import getpass
import hashlib
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from layout import DOCS, PYTHON, SOURCE, check_complete, copy_installation

CONTROL = """\
Package: yoke
Version: {version}
Architecture: {architecture}
Maintainer: {maintainer}
Installed-Size: {kibibytes}
Depends: {libraries}, python3:any
Recommends: python3-numpy, python3-tqdm
Suggests: gcc | c-compiler, pkgconf | cmake
Section: science
Priority: optional
Description: shared-memory co-simulation kernel for robotics
 One process owns the physics (MuJoCo or ODE) and publishes it in shared memory.
 Controllers, adapters (Click, ROS, FMI) and tools are separate processes that
 read it in place.
 .
 This package has the yoke command, the C library with its headers, the Python
 package, example scenes and the manual.
"""

NOTICES = """
MuJoCo's library, in /usr/libexec/yoke, is under the Apache License 2.0
(/usr/share/common-licenses/Apache-2.0). Its licence, and those of what it
contains, are in /usr/share/doc/yoke/mujoco. The library search path of its
plugins has been changed.

xacro (BSD) and PyYAML (MIT) are in /usr/libexec/yoke/xacro, each with its
licence.

yoke-px4 contains MAVLink's generated C code, which is under the MIT licence.

The licences of the libraries in the viewer's page are in
/usr/share/yoke/viewer/licenses.txt.
"""

CHANGELOG = """\
yoke ({version}) unstable; urgency=medium

  * The changes of each release are in /usr/share/doc/yoke/CHANGELOG.md.

 -- {maintainer}  {date}
"""

LINTIAN_OVERRIDES = """\
# The library works only with the kernel of its own build, so they are one package.
yoke: link-to-shared-library-in-wrong-package
yoke: package-name-doesnt-match-sonames
# The .pc files find the prefix from where they lie, as in any other installation.
yoke: pkg-config-unavailable-for-cross-compilation
"""


def output(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.check_output(command, cwd=folder, text=True).strip()


def needed_libraries(root: Path, files: list[Path]) -> str:
    """The value of Depends. dpkg-shlibdeps needs a source package around debian/yoke."""
    (root.parent / "control").write_text("Source: yoke\n\nPackage: yoke\nArchitecture: any\n")
    binaries = [file for file in files if file.read_bytes().startswith(b"\x7fELF")]
    found = output("dpkg-shlibdeps", "-O", "--warnings=0", *binaries, folder=root.parents[1])
    return found.removeprefix("shlibs:Depends=")


def maintainer() -> str:
    """From DEBFULLNAME and DEBEMAIL, or else the local mail address, as Debian's own tools do."""
    address = os.environ.get("DEBEMAIL") or f"{getpass.getuser()}@{socket.gethostname()}"
    return f"{os.environ.get('DEBFULLNAME') or 'The Yoke authors'} <{address}>"


def follow_debian_policy(usr: Path, version: str) -> None:
    (usr / DOCS / "copyright").write_text((SOURCE / "LICENSE").read_text() + NOTICES)
    (usr / DOCS / "LICENSE").unlink()
    (usr / DOCS / "LICENSE").symlink_to("copyright")
    changelog, date = usr / DOCS / "changelog", email.utils.formatdate(localtime=True)
    changelog.write_text(CHANGELOG.format(version=version, maintainer=maintainer(), date=date))
    output("gzip", "-9n", changelog, *usr.glob("share/man/*/*"))
    zsh = usr / "share/zsh"  # Debian's zsh reads site-functions only in /usr/local
    (zsh / "site-functions").rename(zsh / "vendor-completions")
    # As they come, these look for libraries in the folder where MuJoCo's makers built them.
    for plugin in usr.glob("libexec/yoke/mujoco_plugin/*.so"):
        output("patchelf", "--set-rpath", "$ORIGIN/..", plugin)
    (usr / "share/lintian/overrides").mkdir(parents=True)
    (usr / "share/lintian/overrides/yoke").write_text(LINTIAN_OVERRIDES)


def write_control_files(root: Path, version: str, architecture: str) -> None:
    files = sorted(path for path in root.rglob("*") if path.is_file() and not path.is_symlink())
    folder = root / "DEBIAN"
    folder.mkdir()
    (folder / "control").write_text(
        CONTROL.format(
            version=version,
            architecture=architecture,
            maintainer=maintainer(),
            kibibytes=output("du", "-sk", "--apparent-size", root).split()[0],
            libraries=needed_libraries(root, files),
        )
    )
    sums = {file.relative_to(root): hashlib.md5(file.read_bytes()).hexdigest() for file in files}
    (folder / "md5sums").write_text("".join(f"{sums[name]}  {name}\n" for name in sums))
    major = (root / "usr/lib/libyoke.so").readlink().suffix[1:]
    (folder / "shlibs").write_text(f"libyoke {major} yoke (>= {version})\n")
    (folder / "triggers").write_text("activate-noawait ldconfig\n")
    caches = f"/usr/{PYTHON}/yoke/__pycache__"
    (folder / "prerm").write_text(f"#!/bin/sh\nset -e\nrm -rf {caches}\n")
    (folder / "prerm").chmod(0o755)


def main(build: str, version: str) -> None:
    os.umask(0o022)
    check_complete(Path(build))
    architecture = output("dpkg", "--print-architecture")
    package = f"{build}/yoke_{version}_{architecture}.deb"
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "debian/yoke")
        copy_installation(Path(build), root / "usr")
        follow_debian_policy(root / "usr", version)
        write_control_files(root, version, architecture)
        output("dpkg-deb", "--root-owner-group", "--build", root, package)
    print(f"Made {package}")


if __name__ == "__main__":
    main(*sys.argv[1:])
