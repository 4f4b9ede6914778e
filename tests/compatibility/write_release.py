"""Writes the folder of the release that is built, for later releases to be tested against.

    make && .deps/venv/bin/python tests/compatibility/write_release.py

A new folder starts with the scenes and controllers of the one before. Run this last before a
release, and never for one that is out.
"""

import io
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from mcap.stream_reader import StreamReader

HERE = Path(__file__).resolve().parent
SUPPORT = HERE.parent / "support"
sys.path.insert(0, str(SUPPORT))

from harness import BUILD, ROOT, YOKE, Harness  # noqa: E402

NEUTRAL = Path("/tmp/yoke-release")  # stored files name their sources by absolute path
SOURCES = "scene.yaml", "fmus.yaml", "robot.urdf", "parts", "controller.c", "controller.py"
SOURCES += "vehicles.yaml", "rover.urdf.xacro", "arm.xml", "vehicles.c"
SOURCES += "coasting.yaml", "copies.py"
ENGINE = ROOT / "examples/engine/falling.c"


def copy_sources(release):
    earlier = max(HERE.glob("[0-9]*"), key=lambda folder: [*map(int, folder.name.split("."))])
    for name in SOURCES:
        source = (release if release.exists() else earlier) / name
        (shutil.copytree if source.is_dir() else shutil.copy)(source, NEUTRAL / name)
    shutil.copy(ENGINE, NEUTRAL / "engine.c")
    (NEUTRAL / "include").mkdir()
    for header in ROOT.glob("shm/yoke*.h"):
        shutil.copy(header, NEUTRAL / "include")


def record(yoke, scene, recording, *command):
    """Returns the last frame, once the recording is seen to replay."""
    yoke("run", scene, "--name", "release", "--record", recording, "--", *command)
    yoke("replay", recording)
    return yoke("dump", "--file", recording, "--json").stdout.splitlines()[-1] + "\n"


def record_controller(yoke, scene, recording, source, argument):
    yoke.execute("cc", source, "-Iinclude", BUILD / "lib/libyoke.a", "-pthread", "-o", "controller")
    last_frame = record(yoke, scene, recording, "./controller", argument)
    (NEUTRAL / "controller").unlink()
    return last_frame


def record_all(yoke):
    last_frame = record_controller(yoke, "scene.yaml", "run.mcap", "controller.c", ".")
    yoke.write("last_frame.json", last_frame)
    last_frame = record_controller(yoke, "vehicles.yaml", "vehicles.mcap", "vehicles.c", "store")
    yoke.write("vehicles.json", last_frame)
    # The first checkpoint comes after 2,000 frames. The run goes back from step 2,080 to 2,048.
    script = "$0 ctl step 2080; $0 ctl seek 2; $0 ctl set ball/mass=3; $0 ctl step 16"
    record(yoke, "coasting.yaml", "coasting.mcap", "sh", "-ec", script, YOKE)


def snapshot_with_a_file(yoke):
    script = "$0 ctl create twin '{model: robot.urdf}'; $0 ctl snapshot twin.snapshot"
    yoke("run", "scene.yaml", "--no-adapters", "--", "sh", "-ec", script, YOKE)


def export(yoke, name, signals):
    """Without what tells of this machine: the library's debugging data, and where `yoke` lies."""
    fmu = NEUTRAL / f"{name}.fmu"
    yoke("fmu", f"{name}.yaml", "-o", fmu, "--only", signals)
    exported = io.BytesIO(fmu.read_bytes())
    with zipfile.ZipFile(exported) as old, zipfile.ZipFile(fmu, "w") as new:
        for entry in old.infolist():
            content = (
                b"/usr/bin/yoke" if entry.filename.endswith("program.txt") else old.read(entry)
            )
            if entry.filename.endswith(".so"):
                yoke.execute("strip", library := yoke.write("library.so", content))
                content = library.read_bytes()
                library.unlink()
            new.writestr(entry, content)


def contents(file):
    yield file.read_bytes()
    if file.suffix == ".fmu":
        with zipfile.ZipFile(file) as archive:
            yield from map(archive.read, archive.namelist())
    if file.suffix == ".mcap":
        with file.open("rb") as stream:
            yield from (getattr(record, "data", b"") for record in StreamReader(stream).records)


def check_for_own_paths():
    for file in filter(Path.is_file, NEUTRAL.rglob("*")):
        for path in {ROOT, BUILD, (ROOT / ".deps").resolve(), Path.home()} - {Path("/")}:
            if any(os.fsencode(path) in content for content in contents(file)):
                sys.exit(f"{file} holds the path {path}")


def main():
    release = HERE / subprocess.check_output([YOKE, "version"], text=True).split()[1]
    NEUTRAL.mkdir()
    yoke = Harness(NEUTRAL)
    try:
        copy_sources(release)
        record_all(yoke)
        snapshot_with_a_file(yoke)
        export(yoke, "scene", "robot/joints")
        export(yoke, "vehicles", "rover/joints")
        yoke.environment["PYTHONPATH"] = str(SUPPORT)
        yoke.write("offers.txt", yoke.execute(sys.executable, HERE / "offers.py").stdout)
        check_for_own_paths()
        shutil.rmtree(release, ignore_errors=True)
        shutil.copytree(NEUTRAL, release)
    finally:
        yoke.close()
        shutil.rmtree(NEUTRAL)
    print(f"wrote {release}")


if __name__ == "__main__":
    main()
