"""Runs the benchmarks named as arguments, or all of them. A benchmark is a module in this folder
with a `measure` function. Yoke and its baseline are timed alternately, and medians are shown."""

import importlib
import sys
from pathlib import Path


def main() -> None:
    here = Path(__file__).parent
    names = [x.stem for x in sorted(here.glob("*.py")) if "\ndef measure(" in x.read_text()]
    if unknown := set(sys.argv[1:]) - set(names):
        sys.exit(f"no benchmark is named {min(unknown)}; there are: {' '.join(names)}")
    met: list[bool] = []
    for name in sys.argv[1:] or names:
        print(f"\n{name:<38}{'Yoke':>8}{'baseline':>12}{'ratio':>11}{'target':>9}", flush=True)
        met += importlib.import_module(name).measure()
    print(f"\n{sum(met)} of {len(met)} targets met")


if __name__ == "__main__":
    main()
