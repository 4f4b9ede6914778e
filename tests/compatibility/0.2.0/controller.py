"""Does much as controller.c does, on a simulation that it launches itself."""

import json
import sys

import yoke

with yoke.launch(sys.argv[1], participant="old") as sim:
    controls = sim.claim("robot")
    eye = sim.subscribe("robot/eye")
    ball = sim.objects()[1]
    seen = {"step_size": sim.world().step_size, "seed": sim.status().seed, ball.name: ball.mass}
    controls[0] = 4
    for step in range(20):
        if step == 10:
            sim.add_wrench("ball", [4, 0, 0, 0, 0, 0], "center", duration=1)
            sim.set({"egg/mass": 3})
            sim.create("crate", {"shape": {"box": [0.2, 0.2, 0.2]}, "position": [0, 0, 9]})
        frame = sim.step()
    image, twist = eye.at(frame), sim.get_twist(frame, "ball")
    wheel = frame["robot/joints/velocity"][sim.labels("robot/joints/velocity").index("axle")]
    seen |= {"time": frame.time, "controls": len(controls), "wheel": wheel}
    seen |= {"vx": twist[0], "vz": twist[2]}
    seen |= {"image": image.depth.size, "ground": float(image.depth[5, 0])}
    try:
        frame["nothing"]
    except yoke.NotFoundError:
        seen["unknown"] = 1
print(json.dumps(seen))
