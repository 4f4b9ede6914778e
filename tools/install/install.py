"""usage: install.py install FOLDER BUILD
install.py uninstall FOLDER

An installation lists what it made, so that any checkout can replace or remove just that.
"""

import contextlib
import glob
import os
import shutil
import sys
import tempfile
from pathlib import Path

from layout import stage

# One path on a line, relative to the prefix. Folders end in a slash.
MANIFEST = "share/yoke/installed.txt"


class RefusalError(Exception):
    pass


def read_manifest(prefix: Path) -> set[str]:
    manifest = prefix / MANIFEST
    lines = manifest.read_text().splitlines() if manifest.exists() else []
    for number, line in enumerate(lines, 1):
        if not line or line.startswith("/") or ".." in Path(line).parts:
            raise RefusalError(f"{manifest}:{number}: '{line}' is not a path below {prefix}")
    return set(lines)


def check_writable(prefix: Path, entries: set[str]) -> None:
    for entry in sorted(entries):
        path = prefix / entry
        holder = next(parent for parent in path.parents if os.path.lexists(parent))
        if not holder.is_dir():
            raise RefusalError(f"{holder} is in the way; it should be a folder")
        if not entry.endswith("/") and path.is_dir() and not path.is_symlink():
            raise RefusalError(f"{path} is in the way; it should not be a folder")
        if not os.access(holder, os.W_OK):
            raise RefusalError(f"cannot write in {holder}; use sudo, or PREFIX=$HOME/.local")


def remove(prefix: Path, entries: set[str]) -> None:
    """A folder stays if it holds something else."""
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


def put(origin: Path, target: Path) -> None:
    """By renaming, so that a simulation that is running keeps the programs that it has."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".yoke-", dir=target.parent) as scratch:
        os.replace(shutil.copy(origin, scratch, follow_symlinks=False), target)


def install(prefix: Path, build: Path) -> None:
    earlier = read_manifest(prefix)
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        stage(build, tree)
        paths = {str(path.relative_to(tree)): path for path in tree.rglob("*")}
        files = {name for name, path in paths.items() if path.is_symlink() or path.is_file()}
        folders = {f"{name}/" for name in paths.keys() - files}
        made = {name for name in folders if name in earlier or not (prefix / name).exists()}
        entries = files | made | {MANIFEST}
        check_writable(prefix, entries | earlier)

        def write_manifest(listed: set[str]) -> None:
            (tree / MANIFEST).write_text("".join(f"{entry}\n" for entry in sorted(listed)))
            put(tree / MANIFEST, prefix / MANIFEST)

        write_manifest(entries | earlier)  # first, so that half an installation can be removed
        remove(prefix, earlier - entries)
        for name in sorted(files):
            put(tree / name, prefix / name)
        write_manifest(entries)
    print(f"Installed {len(files)} files in {prefix}")


def uninstall(prefix: Path) -> None:
    entries = read_manifest(prefix)
    if not entries:
        raise RefusalError(
            f"there is no {prefix / MANIFEST}; give the PREFIX and DESTDIR of `make install`"
        )
    check_writable(prefix, entries)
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
    except (RefusalError, OSError) as error:
        print(f"make {action}: {error}", file=sys.stderr)
        return 2 if isinstance(error, RefusalError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
