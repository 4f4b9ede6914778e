"""What Hatchling runs for `pip install` and `make wheel`: builds Yoke, and says what to pack.

A wheel's data files are installed below the root of the Python environment. So the wheel holds the
tree of `make install` as data, and the environment becomes Yoke's prefix.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent))  # Hatchling loads this file by its path
from layout import EXAMPLE_PROGRAMS, PYTHON, SOURCE, check_complete, copy_installation
from libraries import bundle_libraries, copy_licences

EXTENSION = "yoke/_native.abi3.so"
# The groups of the packages.txt files that `make all` needs.
PACKAGE_GROUPS = "python binding kernel collision ode top adapters click fmi optics ros2 viewer"


def run_make(build: Path) -> None:
    """Never asks for root. If system packages are missing, it names them all before it starts."""
    # pip's PYTHONPATH would leak into the build's own Python environment, and an outer make's
    # job server cannot be reached from here.
    outer = "PYTHONPATH", "MAKEFLAGS", "MAKELEVEL"
    environment = {name: value for name, value in os.environ.items() if name not in outer}
    path = f"{Path(sys.executable).parent}:{os.environ.get('PATH', os.defpath)}"
    environment |= {"PATH": path, "SETUP": os.environ.get("SETUP") or "local"}
    check = ["tools/setup/packages.sh", *PACKAGE_GROUPS.split()]
    for command in check, ["make", "all", f"BUILD={build}"]:
        if status := subprocess.run(command, cwd=SOURCE, env=environment).returncode:
            sys.exit(status)


def copy_without_links(build: Path, prefix: Path) -> None:
    """A wheel cannot hold symbolic links, so each becomes a copy of what it leads to."""
    with tempfile.TemporaryDirectory() as scratch:
        copy_installation(build, Path(scratch, "linked"))
        shutil.copytree(Path(scratch, "linked"), prefix)
    shutil.rmtree(prefix / EXAMPLE_PROGRAMS)  # only ever reached through a link


class Hook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = Path(os.environ.get("YOKE_BUILD", "build"))
        run_make(build)
        if version == "editable":  # pyproject.toml points the environment at the build
            return
        check_complete(SOURCE / build)
        self.scratch = tempfile.TemporaryDirectory()
        prefix, python = Path(self.scratch.name, "prefix"), Path(self.scratch.name, "python")
        copy_without_links(SOURCE / build, prefix)
        platform = bundle_libraries(prefix)
        copy_licences(prefix)
        (prefix / PYTHON).rename(python)
        build_data["force_include"][str(python / EXTENSION)] = EXTENSION
        build_data["shared_data"] |= {str(folder): folder.name for folder in prefix.iterdir()}
        # The extension uses only Python's stable interface, as it was in 3.11.
        build_data |= {"pure_python": False, "tag": f"cp311-abi3-{platform}"}
