"""Runs the fuzz targets: under libFuzzer for YOKE_FUZZ seconds, or else on seeded mutations.

A target is a folder that holds target.c, build.mk, and seeds.py, whose seeds(yoke) gives good
inputs as bytes. It may also hold words.dict for libFuzzer, and findings/: inputs that once broke
the reader. The target runs in the test's folder, where seeds() may leave files that inputs name.
"""

import os
import random
import re
import runpy
from pathlib import Path

import pytest

from harness import BUILD

SECONDS = int(os.environ.get("YOKE_FUZZ", "0"))
MUTANTS = 300
TARGETS = {file.parent.name: file.parent for file in Path(__file__).parent.glob("*/target.c")}


def mutant(chance, seeds):
    """A seed with a few stretches changed, cut out, or copied in from another."""
    data = bytearray(chance.choice(seeds))
    for _ in range(chance.randint(1, 3)):
        at, length = chance.randrange(len(data) + 1), chance.choice((1, 1, 2, 4, 8, 40))
        donor = chance.choice(seeds)
        start = chance.randrange(len(donor) + 1)
        data[at : at + length] = chance.choice(
            (b"", chance.randbytes(length), b"\xff" * length, donor[start : start + length])
        )
    return bytes(data)


def replay(yoke, name, inputs):
    files = [yoke.write(f"inputs/{index}", data) for index, data in enumerate(inputs)]
    program = BUILD / "tests/fuzz" / name / "target"
    done = yoke.execute(program, *files, status=None, timeout=600, errors="replace")
    assert done.returncode == 0, done.stderr[done.stderr.rfind("Running:") :]
    assert done.stderr.count("Running: ") >= len(files)


def explore(yoke, name, inputs):
    """The corpus stays in the build folder, so that a later run goes on from it."""
    folder = Path(f"{BUILD}-fuzz/tests/fuzz/{name}")
    (folder / "corpus").mkdir(exist_ok=True)
    for index, data in enumerate(inputs):
        (folder / f"corpus/seed-{index}").write_bytes(data)
    flags = [f"-max_total_time={SECONDS}", "-timeout=25", f"-artifact_prefix={folder}/"]
    flags += [f"-dict={words}" for words in TARGETS[name].glob("words.dict")]
    with open(folder / "log", "w") as log:
        fuzzer = yoke.spawn(folder / "target", *flags, folder / "corpus", stdout=log, stderr=log)
        status = fuzzer.wait(SECONDS + 600)
    said = (folder / "log").read_text(errors="replace")
    assert status == 0, said[-6000:]
    runs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", said)[-1]
    print(f"{name}: {runs} inputs in {SECONDS} s reached {edges} edges")


@pytest.mark.parametrize("name", sorted(TARGETS))
def test_no_input_takes_the_reader_down(yoke, name):
    seeds = list(runpy.run_path(TARGETS[name] / "seeds.py")["seeds"](yoke))
    known = seeds + [file.read_bytes() for file in sorted(TARGETS[name].glob("findings/*"))]
    if SECONDS:
        explore(yoke, name, known)
    else:
        chance = random.Random(name)
        replay(yoke, name, known + [mutant(chance, seeds) for _ in range(MUTANTS)])
