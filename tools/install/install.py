"""usage: install.py install FOLDER BUILD
install.py uninstall FOLDER

An installation lists its files in a manifest, so any checkout can replace or remove just those.
"""

import contextlib
import glob
import os
import shutil
import sys
import tempfile
from pathlib import Path

from layout import copy_installation

# One path on a line, relative to the prefix. Folders end in a slash.
MANIFEST = "share/yoke/installed.txt"


class BadPrefixError(Exception):
    """Raised before anything in the prefix has been changed."""


def read_manifest(prefix: Path) -> set[str]:
    manifest = prefix / MANIFEST
    lines = manifest.read_text().splitlines() if manifest.exists() else []
    for number, line in enumerate(lines, 1):
        if not line or line.startswith("/") or ".." in Path(line).parts:
            raise BadPrefixError(f"{manifest}:{number}: '{line}' is not a path below {prefix}")
    return set(lines)


def check_writable(prefix: Path, entries: set[str]) -> None:
    for entry in sorted(entries):
        path = prefix / entry
        ancestor = next(parent for parent in path.parents if os.path.lexists(parent))
        if not ancestor.is_dir():
            raise BadPrefixError(f"{ancestor} is in the way; it should be a folder")
        if not entry.endswith("/") and path.is_dir() and not path.is_symlink():
            raise BadPrefixError(f"{path} is in the way; it should not be a folder")
        if not os.access(ancestor, os.W_OK):
            raise BadPrefixError(f"cannot write in {ancestor}; use sudo, or PREFIX=$HOME/.local")


def remove(prefix: Path, entries: set[str]) -> None:
    """Also removes Python's bytecode of those files. A folder with other files in it stays."""
    for entry in sorted(entries, reverse=True):
        path = prefix / entry
        if entry.endswith("/"):
            for folder in path / "__pycache__", path:
                with contextlib.suppress(OSError):
                    folder.rmdir()
            continue
        path.unlink(missing_ok=True)
        if path.suffix == ".py":
            for compiled in path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*.pyc"):
                compiled.unlink()


def replace_file(origin: Path, target: Path) -> None:
    """Renames a copy into place, so that a running program keeps the old file intact."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".yoke-", dir=target.parent) as scratch:
        os.replace(shutil.copy(origin, scratch, follow_symlinks=False), target)


def install(prefix: Path, build: Path) -> None:
    previous = read_manifest(prefix)
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        copy_installation(build, tree)
        paths = {str(path.relative_to(tree)): path for path in tree.rglob("*")}
        files = {name for name, path in paths.items() if path.is_symlink() or path.is_file()}
        folders = {f"{name}/" for name in paths.keys() - files}
        own_folders = {name for name in folders if name in previous or not (prefix / name).exists()}
        entries = files | own_folders | {MANIFEST}
        check_writable(prefix, entries | previous)

        def write_manifest(listed: set[str]) -> None:
            (tree / MANIFEST).write_text("".join(f"{entry}\n" for entry in sorted(listed)))
            replace_file(tree / MANIFEST, prefix / MANIFEST)

        write_manifest(entries | previous)  # first, so an interrupted install can be undone
        remove(prefix, previous - entries)
        for name in sorted(files):
            replace_file(tree / name, prefix / name)
        write_manifest(entries)
    print(f"Installed {len(files)} files in {prefix}")


def uninstall(prefix: Path) -> None:
    entries = read_manifest(prefix)
    if not entries:
        raise BadPrefixError(
            f"there is no {prefix / MANIFEST}; give the PREFIX and DESTDIR of `make install`"
        )
    check_writable(prefix, entries)
    # The manifest goes after the other files, so that an interrupted run can be repeated.
    remove(prefix, {entry for entry in entries if not entry.endswith("/")} - {MANIFEST})
    remove(prefix, entries)
    print(f"Removed Yoke from {prefix}")


def main(action: str, folder: str, build: str = "") -> int:
    os.umask(0o022)
    prefix = Path(folder or "/").expanduser().absolute()  # sh leaves PREFIX=~/.local as it is
    try:
        if action == "install":
            install(prefix, Path(build))
        else:
            uninstall(prefix)
    except (BadPrefixError, OSError) as error:
        print(f"make {action}: {error}", file=sys.stderr)
        return 2 if isinstance(error, BadPrefixError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
