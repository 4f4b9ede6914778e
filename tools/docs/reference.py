"""usage: reference.py BUILD FOLDER    writes the reference of the commands and of both APIs"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def main(build: Path, folder: Path) -> None:
    sys.path += [str(ROOT / "tools/install")]  # usage.py reads the help texts
    sys.path.insert(0, str(build / "python"))
    import c_reference
    import command_reference
    import python_reference

    pages = {
        "commands.md": command_reference.write(build / "bin/yoke"),
        "c.md": c_reference.write(ROOT),
        "python.md": python_reference.write(ROOT),
    }
    for name, text in pages.items():
        (folder / name).write_text(text)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
