"""What is installed, and where below the prefix."""

import os
import shutil
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
DOCS = "share/doc/yoke"
PYTHON = "lib/python3/dist-packages"

# (from, to): the build is already in the shape of a prefix.
BUILT = [
    *((folder, folder) for folder in ("bin", "include", "lib", "libexec", "share")),
    ("python", PYTHON),
    ("install/examples", "libexec/yoke/examples"),
]
WRITTEN = [
    *((page.name, f"{DOCS}/{page.name}") for page in SOURCE.glob("*.md")),
    *((name, f"{DOCS}/{name}") for name in ("LICENSE", "docs", "proto/click/Messaging.proto")),
    ("fixtures", "share/yoke/fixtures"),
    ("examples", "share/yoke/examples"),
    ("adapters/fmi/fmi2.h", "share/yoke/adapters/fmi/fmi2.h"),  # which the example FMU includes
]
# With these, the manual's commands run in share/yoke as they do in a checkout, and its links hold.
LINKS = {
    "share/yoke/build/examples": "../../../libexec/yoke/examples",
    f"{DOCS}/examples": "../../yoke/examples",
    f"{DOCS}/fixtures": "../../yoke/fixtures",
    f"{DOCS}/shm": "../../../include/yoke/shm",
}
LEFT_OUT = shutil.ignore_patterns(".*", "__pycache__", "build.mk", "libmujoco.so")


def finish(file: Path) -> None:
    """Gives a file its mode, whatever the umask, and takes out the paths of the build."""
    with file.open("rb") as stream:
        magic = stream.read(4)
    is_binary, is_library = magic == b"\x7fELF", ".so" in file.suffixes
    file.chmod(0o755 if magic[:2] == b"#!" or (is_binary and not is_library) else 0o644)
    if (is_binary or file.suffix == ".a") and not file.name.startswith("libmujoco"):
        what = "--strip-unneeded" if is_binary else "--strip-debug"
        subprocess.run([os.environ.get("STRIP") or "strip", what, file], check=True)


def stage(build: Path, prefix: Path) -> None:
    """Lays out the whole installation in a new folder."""
    for base, places in (build, BUILT), (SOURCE, WRITTEN):
        for origin, place in places:
            (prefix / place).parent.mkdir(parents=True, exist_ok=True)
            if (base / origin).is_dir():
                shutil.copytree(base / origin, prefix / place, True, LEFT_OUT, dirs_exist_ok=True)
            else:
                shutil.copy2(base / origin, prefix / place)
    for link, target in LINKS.items():
        (prefix / link).parent.mkdir(exist_ok=True)
        (prefix / link).symlink_to(target)
    for path in prefix, *prefix.rglob("*"):
        if path.is_symlink():
            continue
        if path.is_dir():
            path.chmod(0o755)
        else:
            finish(path)
