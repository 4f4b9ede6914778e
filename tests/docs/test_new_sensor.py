"""A kernel with the sensor that CONTRIBUTING.md adds."""

import json
import shutil

from pytest import approx

from harness import BUILD, KERNEL, ROOT, YOKE, G, values
from manual import blocks
from newcomer import SANITIZE

TABLE = "const struct sensor_type sensor_types[] = {"


def test_one_function_and_one_row_make_a_sensor(yoke):
    code, scene = (x.text for x in blocks(ROOT / "CONTRIBUTING.md") if "altimeter" in x.text)
    sensors = (ROOT / "kernel/devices/sensors.c").read_text()
    source = yoke.write("sensors.c", sensors.replace(TABLE, code))
    kernel = yoke.write(KERNEL.relative_to(BUILD), "")
    parts = "$(BUILD)/obj/kernel/server/main.o $(KERNEL_PARTS) $(UTIL) $(KERNEL_LIBRARIES)"
    rule = f"altered: ; $(COMPILE) {source} {parts} -o {kernel}"
    yoke.environment.pop("MAKEFLAGS", None)
    yoke.execute(
        "make", "--eval", rule, "altered", f"BUILD={BUILD}", f"SANITIZE={SANITIZE}", cwd=ROOT
    )
    command = shutil.copy(YOKE, yoke.write(YOKE.relative_to(BUILD), ""))

    yoke.environment["YOKE_ENGINE_PATH"] = str(KERNEL.parent)
    done = yoke.execute(command, "check", yoke.scene(scene), "--json", "--steps", 500)
    height = values(json.loads(done.stdout), "ball/sensors/above/height")
    assert height == approx([10.5 - G * 0.5**2 / 2], abs=0.01)
