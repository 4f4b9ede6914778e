"""Small scenes that between them use every key, and the files that they may name."""

import os

from harness import FIXTURES
from robots import ball, joint, link

ROBOT = "".join(
    [
        '<robot name="r">' + link("base", 2, extra=ball(0.1)),
        link("upper", 1, extra=ball(0.1)) + joint("a", "revolute", "base", "upper", at=(0, 0, 1)),
        link("left", 1) + joint("b", "prismatic", "upper", "left", axis=(1, 0, 0), effort=9),
        link("fan", 1) + joint("c", "continuous", "upper", "fan"),
        link("tip", 1) + joint("d", "fixed", "fan", "tip", at=(1, 0, 0)) + "</robot>",
    ]
)
SDF_JOINT = (
    "<joint name='{}' type='{}'><parent>{}</parent><child>{}</child>"
    "<axis><xyz>0 1 0</xyz></axis><axis2><xyz>1 0 0</xyz></axis2></joint>"
)
LOOP = "".join(
    ["<model name='loop'>"]
    + [f"<link name='{x}'><pose>{i} 0 1 0 0 0</pose></link>" for i, x in enumerate("uvw")]
    + [SDF_JOINT.format(*x.split()) for x in ("a revolute u v", "b ball v w", "c revolute u w")]
    + ["<link name='x'><sensor name='s' type='imu'/></link>"]
    + [SDF_JOINT.format("d", "universal", "u", "x"), "</model>"]
)
FILES = {
    "r.urdf": ROBOT,
    "l.sdf": f"<sdf version='1.9'>{LOOP}</sdf>",
    "w.sdf": f"<sdf version='1.9'><world name='w'>{LOOP}</world></sdf>",
    "m.xml": "<mujoco><worldbody><body name='b'><joint name='a'/><geom size='1'/></body>"
    "</worldbody><actuator><motor name='m' joint='a'/></actuator></mujoco>",
    "t.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n",
    "f.fmu": "the kernel opens no FMU",
    "folder/empty": "",
}
ARM = "objects:\n r:\n  model: r.urdf\n  "
SCENES = [
    "version: 1\nseed: 7\npaths: [folder]\ngravity: [0, 0, -1.6]\nground: yes\n"
    "clock: {step: 1e-3, mode: realtime, real_time_factor: 2, wait_for: []}\n"
    "limits: {participants: 4, values: 16, geometry: 1}\n",
    "ground: {friction: .5, restitution: 0.1, color: [1, 0, 0, 1]}\nobjects:\n"
    " a: &a {shape: {box: [1, 1, 1]}, mass: 2, position: [0, 0, 0.4], twist: [0, 0, 1, 1, 0, 0]}\n"
    " b: {<<: *a, shape: {sphere: 0.5}, rpy: [0, 1, 0], watch: True}\n"
    " c: {<<: [*a], shape: {capsule: {radius: 1, length: 2}}, collide: no}\n",
    '{"objects": {"\\ud83e\\udd16": {"shape": {"cylinder": {"radius": 1, "length": 1}},\n'
    '"base": "prescribed", "orientation": [1, 0, 1, 0]}, "e": {"shape": {"ellipsoid": [1,2,3]}}}}',
    "objects: {m: {shape: {mesh: t.obj, scale: [1, 2, 1]}, base: fixed, concave: true}}",
    "objects: {s: {shape: {sphere: 1}, friction2: 0, friction_direction: [1, 1, 0], slip: [1, 2],\n"
    " friction_frame: base, torsional_friction: 1, rolling_friction: 1, collide_bitmask: 0x03,\n"
    " links: {base: {category_bitmask: 4, self_collide: on, concave: no}}}}",
    "objects: {h: {shape: {heightmap: p.png, size: [4, 4, 1]}, texture: p.png, texture_size: 2}}",
    ARM + "initial: {a: 0.5, c: {position: 1, velocity: 2}}\n  self_collide: on\n"
    "  controls: {a: {mode: position, kp: 9, kd: 1, value: 0.1, group: g}, c: velocity}\n"
    "  events: {e: {active: {b: 0}, inactive: {b: 0.04}, max_effort: 20}}\n"
    "clock: {wait_for: [r/g]}\n",
    ARM + "joints:\n   '*': {damping: 1, friction: 1, armature: 1, stiffness: 1, upper: .inf}\n"
    "   b: {mimic: {joint: a, multiplier: 2, offset: 1}, lower: -1, max_velocity: 3}\n"
    "   d: {break_force: 1, break_torque: 2}\n"
    "  links: {'[ul]*': {mass: 3, center: [0, 0, 1], inertia: [1, 1, 1], friction: 2}}\n",
    ARM + "base: free\n  controls: {c: rotor, a: prescribed, b: passive}\n"
    "  rotors: {c: {sense: cw, thrust: 1e-5, torque_ratio: 0.1, drag: 1, rise_time: 1,\n"
    "   fall_time: 1, max_speed: 9, slowdown: 10}}\n",
    ARM + "base: free\n  devices:\n   w: {type: wing, joint: a, lift: {joint: 1}, radial: true}\n"
    "   f: {type: airframe, joints: [a, b], roll: {p: -1, joints: [1, 2]}}\n"
    "   d: {type: drag, link: tip, area: [1, 2, 3]}\n"
    "   p: {type: propeller, joint: c, diameter: 1, advance_ratio: [0, 1],\n"
    "    thrust_coefficient: [1, 0], power_coefficient: [1, 0]}\n"
    "  sensors: {r: {type: rangefinder, range: [1, 9]}, b: {type: barometer, lost: true}}\n"
    "wind: {velocity: [5, 1, 0], shear: 0.2, turbulence: 1, gust: [0, 0, 1], gust_period: 1}\n"
    "atmosphere: {temperature: 300}\nmagnetic_field: [0, 1e-5, 0]\n",
    ARM + "sensors:\n   i: {type: imu, link: tip, position: [0, 0, 1], noise: {rpy: 0.1}}\n"
    "   m: {type: motion}\n   f: {type: force_torque, joint: d}\n   t: {type: contact}\n"
    "   j: {type: joint, joint: a}\n   d: {type: dynamics}\n   k: {type: jacobian, link: tip}\n"
    "   g: {type: gps, noise: {fix: 1}}\norigin: {latitude: 47, longitude: 8, altitude: 400}\n",
    ARM + "sensors:\n   e: {type: camera, width: 4, height: 3, fov: 1, rate: 9, gimbal: true}\n"
    "   v: {type: lidar, preset: vlp16, elevations: [0, 1], columns: 9, range: [1, 2], noise: 1}\n"
    "adapters: {click: {addr: x, list: [1, ~]}, optics: false}\n",
    ARM
    + "controls: {a: effort}\nchannels: {c: {labels: [u, v], initial: [6, 1], units: [V, '']}}\n"
    "fmus:\n f: {file: f.fmu, period: 0.002, log: true, parameters: {k: [1, 2]},\n"
    "  inputs: {u: 'c/control[u]', w: g/control}, outputs: {'t[1]': 'r/control[a]', i: []}}\n"
    " g: {file: f.fmu, outputs: {y: ['c/control[v]']}}\n",
    "world: w.sdf\nobjects: {loop: {loops: freeze, sensors: {s: false}}, o: {model: l.sdf}}\n",
    "objects: {o: {model: l.sdf, loops: break, initial: {'b:x': 1}}}\n",
    "objects: {o: {model: l.sdf}}\fbreak_joint o/c \n\fbreak_joint o/a \n",
    ARM + "\n\fcreate k \n{shape: {sphere: 1}}\fadd_shape r/tip \n{shape: {sphere: 1}, visual: no}"
    "\fadd_joint r j\n{type: ball, parent: tip, child: k, position: [1, 0, 0]}\fremove k \n",
    ARM + "\n\fadd_link r n\n{parent: tip, mass: 1, joint: {type: revolute, axis: [0, 1, 0]}}"
    "\fadd_joint r w\n{type: prismatic, parent: n, child: world, child_position: [0, 0, 1]}",
]
OTHERS = [
    "objects: {m: {model: m.xml, controls: {m: actuator}, mass: 3, joints: {a: {damping: 1}}}}",
    "%YAML 1.1\n---\nseed: !!int 3\nworld: >-\n  pipe\n...\n",
    "objects: {a: {model: zero}}",
    "objects: {a: {shape: {mesh: folder}}}",
]


def seeds(yoke):
    for name, content in FILES.items():
        yoke.write(name, content)
    yoke.write("p.png", min(FIXTURES.glob("**/*.png"), key=os.path.getsize).read_bytes())
    os.mkfifo(yoke.folder / "pipe")
    (yoke.folder / "zero").symlink_to("/dev/zero")
    on_ode = [x if x.startswith("{") else f"engine: ode\n{x}" for x in SCENES]
    # The last byte gives each its turn to be run.
    texts = [f"{x}\f".encode() for x in SCENES + on_ode + OTHERS]
    return [x + bytes([-sum(x) % 16]) for x in texts] + [SCENES[0].encode("utf-16")]
