"""Runs three copies of coasting.yaml at different speeds, and reads a recording as arrays."""

import json
import sys
from pathlib import Path

import yoke

folder = Path(sys.argv[1])
with yoke.launch(folder / "coasting.yaml", copies=3, period=0.125) as sim:
    sim.reset(overrides={"ball/twist": [[speed, 0, 0, 0, 0, 0] for speed in (1, 2, 3)]})
    sim.step()
    sim.reset(copies=[0])
    frame = sim.step()
    seen = {"x": frame["ball/pose"][:, 0].tolist(), "steps": frame.steps.tolist()}
recording = yoke.load(folder / "coasting.mcap")
print(json.dumps(seen | {"furthest": recording["ball/pose"][:, 0].max()}))
