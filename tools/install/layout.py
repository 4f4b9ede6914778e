"""What is installed, and where below the prefix. Each kind of package starts from this."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
DOCS = "share/doc/yoke"
PYTHON = "lib/python3/dist-packages"
EXAMPLE_PROGRAMS = "libexec/yoke/examples"

# Pairs of (source, destination). The build folder is already laid out like a prefix.
FROM_BUILD = [
    *((folder, folder) for folder in ("bin", "include", "lib", "libexec", "share")),
    ("python", PYTHON),
    ("install/examples", EXAMPLE_PROGRAMS),
]
FROM_SOURCE = [
    *((page.name, f"{DOCS}/{page.name}") for page in SOURCE.glob("*.md")),
    *((name, f"{DOCS}/{name}") for name in ("LICENSE", "docs", "proto/click/Messaging.proto")),
    ("fixtures", "share/yoke/fixtures"),
    ("examples", "share/yoke/examples"),
    ("adapters/ros2_control", "share/yoke/ros2_control"),  # for colcon to build
    ("adapters/fmi/fmi2.h", "share/yoke/adapters/fmi/fmi2.h"),  # which the example FMU includes
]
# These links let the manual's commands run in share/yoke, and its relative links resolve.
LINKS = {
    "share/yoke/build/examples": f"../../../{EXAMPLE_PROGRAMS}",
    f"{DOCS}/examples": "../../yoke/examples",
    f"{DOCS}/fixtures": "../../yoke/fixtures",
    f"{DOCS}/shm": "../../../include/yoke/shm",
}
IGNORED = shutil.ignore_patterns(".*", "__pycache__", "build.mk", "libmujoco.so")


def check_complete(build: Path) -> None:
    """The build only warns when it cannot make these, but a package must not ship without them."""
    for name in "share/yoke/viewer/index.html", f"{DOCS}/mujoco/LICENSE":
        if not (build / name).exists():
            sys.exit(f"{build / name} is missing; `make` says why")


def set_mode_and_strip(file: Path) -> None:
    """Sets the file's mode whatever the umask, and strips debug data, which has build paths."""
    with file.open("rb") as stream:
        magic = stream.read(4)
    is_binary, is_library = magic == b"\x7fELF", ".so" in file.suffixes
    file.chmod(0o755 if magic[:2] == b"#!" or (is_binary and not is_library) else 0o644)
    is_mujocos = file.name.startswith("libmujoco") or file.parent.name == "mujoco_plugin"
    if (is_binary or file.suffix == ".a") and not is_mujocos:
        level = "--strip-unneeded" if is_binary else "--strip-debug"
        subprocess.run([os.environ.get("STRIP") or "strip", level, file], check=True)


def copy_installation(build: Path, prefix: Path) -> None:
    """Writes the whole installation into `prefix`, which must be a new folder."""
    for base, copies in (build, FROM_BUILD), (SOURCE, FROM_SOURCE):
        for origin, destination in copies:
            source, target = base / origin, prefix / destination
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, symlinks=True, ignore=IGNORED, dirs_exist_ok=True)
            else:
                shutil.copy2(source, target)
    for link, linked in LINKS.items():
        (prefix / link).parent.mkdir(exist_ok=True)
        (prefix / link).symlink_to(linked)
    for path in prefix, *prefix.rglob("*"):
        if path.is_symlink():
            continue
        if path.is_dir():
            path.chmod(0o755)
        else:
            set_mode_and_strip(path)
