"""What pip says on a machine that cannot build Yoke. from_a_wheel.py tries what it installs."""

import re
import sys

from harness import ROOT


def test_pip_names_every_missing_package_in_one_line_and_installs_none(yoke):
    for program in "apt-get", "sudo", "make":
        yoke.write(f"bin/{program}", f"#!/bin/sh\ntouch {yoke.folder}/ran\n").chmod(0o755)
    path = f"{yoke.folder}/bin:{yoke.environment['PATH']}"
    yoke.environment |= {"PATH": path, "PKG_CONFIG_LIBDIR": "absent", "PKG_CONFIG_PATH": ""}
    pip = sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--no-index"
    said = yoke.execute(*pip, ROOT, status=1).stderr
    (line,) = re.findall(r"apt-get satisfy .*'(.*)'", said)

    lists = [ROOT / "tools/setup/packages.txt", *ROOT.glob("adapters/*/packages.txt")]
    lists += ROOT.glob("kernel/engine/*/packages.txt")
    rows = [row.split() for file in lists for row in file.read_text().splitlines()]
    hidden = {row[1] for row in rows if row[2].startswith("pkg-config:") and "test" not in row[0]}
    assert sorted(line.split(", ")) == sorted(hidden)
    assert "Traceback" not in said and not (yoke.folder / "ran").exists()
