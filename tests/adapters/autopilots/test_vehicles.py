"""How a vehicle is equipped and wired for an autopilot, from its file or its scene."""

import math
import socket

import pytest

from autopilots import address_of
from harness import FIXTURES, G, values, wait_until
from robots import joint, link, scene_of

DRONE = FIXTURES / "drone.sdf"
INERTIAL = "<inertial><mass>{}</mass><inertia><ixx>0.1</ixx><iyy>0.1</iyy><izz>0.1</izz></inertia>"
SERVOS = ("left", "right", "elevator", "rudder")


def aircraft(*plugins):
    """A body with a shaft that turns freely, and four surfaces that move by 0.5 rad each way."""
    parts = ""
    for name in "shaft", *SERVOS:
        limit = "<limit><lower>-0.5</lower><upper>0.5</upper></limit>" * (name != "shaft")
        parts += f"""<link name="{name}_link">{INERTIAL.format(0.01)}</inertial></link>
            <joint name="{name}" type="revolute"><parent>body</parent><child>{name}_link</child>
            <axis><xyz>0 0 1</xyz>{limit}</axis></joint>"""
    box = "<collision name='box'><geometry><box><size>1 1 0.2</size></box></geometry></collision>"
    return f"""<sdf version="1.9"><model name="craft"><pose>0 0 0.1 0 0 0</pose>
        <link name="body">{INERTIAL.format(2)}</inertial>{box}</link>{parts}{"".join(plugins)}
        </model></sdf>"""


def tags(**children):
    return "".join(f"<{name}>{text}</{name}>" for name, text in children.items())


def plugin(file, *rest, **children):
    return f'<plugin name="p" filename="{file}">{tags(**children)}{"".join(rest)}</plugin>'


MOTOR = plugin(
    "gz-sim-multicopter-motor-model-system",
    jointName="shaft",
    turningDirection="cw",
    motorNumber=0,
    maxRotVelocity=900,
    motorConstant=0,
)


def channel(index, kind, **children):
    return f"<channel>{tags(input_index=index, joint_control_type=kind, **children)}</channel>"


def controls_of(yoke, name):
    signal = yoke.dump()["signals"][f"{name}/control"]
    return dict(zip(signal["labels"], signal["values"], strict=True))


def test_px4s_outputs_are_wired_by_the_file_in_order_or_by_the_scene(yoke, connect):
    servo = "gz-sim-joint-position-controller-system"
    topics = [plugin(servo, joint_name=x, sub_topic=f"servo_{i}") for i, x in enumerate(SERVOS)]
    channels = channel(0, "velocity", input_scaling=700, zero_position_armed=100) + channel(
        9,
        "position_kinematic",
        joint_name="craft::left",
        input_scaling=-0.4,
        zero_position_disarmed=0.25,
    )
    classic = plugin("libgazebo_mavlink_interface.so", control_channels=channels)
    files = {
        "gz": aircraft(MOTOR, *topics),
        "classic": aircraft(MOTOR, classic),
        "bare": aircraft(),
    }
    objects = {
        name: {"model": yoke.write(f"{name}.sdf", text).name, "position": [3 * i, 0, 0]}
        for i, (name, text) in enumerate(files.items())
    }
    objects["bare"]["rotors"] = {"shaft": {"max_speed": 500}}
    outputs = ["bare/rudder=8:0.3:-0.1", "bare/elev*=none"]
    run = yoke.start({"objects": objects, "adapters": {"px4": {"port": 0, "outputs": outputs}}})
    swarm = [connect(f"px4/{name}") for name in objects]
    for px4 in swarm:
        px4.receive()
        px4.answer(mode=0)
    for px4 in swarm:
        px4.catch_up(yoke)
    assert controls_of(yoke, "classic") == {"shaft": 0, "left": 0.25}
    for px4 in swarm:
        px4.answer([(i + 1) / 20 for i in range(16)])
    swarm[0].receive()

    # PX4's plane has its rudder at output 2, its motor at 4, its ailerons and elevator at 5 to 7.
    plane = {"shaft": 225, "left": 0.15, "right": 0.175, "elevator": 0.2, "rudder": 0.075}
    assert controls_of(yoke, "gz") == pytest.approx(plane)
    assert controls_of(yoke, "classic") == pytest.approx({"shaft": 135, "left": -0.2})
    in_order = {"shaft": 25, "left": 0.05, "right": 0.075, "elevator": 0, "rudder": 0.01}
    assert controls_of(yoke, "bare") == pytest.approx(in_order, abs=1e-6)

    wiring = {x: yoke("ctl", "get", f"{x}/control/wiring/output").stdout for x in ("gz", "classic")}
    yoke("ctl", "save", "saved.sdf")
    yoke("ctl", "stop")
    log = run.communicate()[1]
    assert "warning" not in log
    assert "'bare' has the outputs shaft=0, left=1, right=2, rudder=8\n" in log
    yoke.start(yoke.folder / "saved.sdf", "--autopilot", "px4")
    assert {x: yoke("ctl", "get", f"{x}/control/wiring/output").stdout for x in wiring} == wiring


def test_ardupilots_plugin_gives_the_wiring_and_the_airframe(yoke, connect):
    """The model's nose is its -y, as that of ArduPilot's Zephyr is."""
    motor = tags(jointName="shaft", type="VELOCITY", multiplier=-80, servo_min=1100, servo_max=1900)
    flap = tags(jointName="left", type="POSITION", multiplier=0.8, offset=-0.5, p_gain=10)
    frame = '<modelXYZToAirplaneXForwardZDown degrees="true">0 0 0 180 0 -90'
    text = plugin(
        "ArduPilotPlugin",
        f'<control channel="2">{motor}</control><control channel="20">{flap}</control>',
        f"{frame}</modelXYZToAirplaneXForwardZDown>",
    )
    by_force = plugin("gz-sim-apply-joint-force-system", joint_name="shaft")
    run = yoke.start(yoke.write("craft.sdf", aircraft(by_force, text)), "--autopilot", "ardupilot")
    yoke.spawn(*yoke.command("ardupilot", "--port", "0"))
    pilot = connect("ardupilot/craft")
    state = pilot.exchange(steps=100)
    assert state["imu"]["accel_body"] == pytest.approx([0, 0, -G], abs=0.05)
    assert list(map(abs, state["quaternion"])) == pytest.approx([0, 0, 0, 1], abs=1e-3)  # south
    pilot.exchange([0, 0, 1300, *[0] * 17, 1750], channels=32)
    assert controls_of(yoke, "craft") == pytest.approx({"shaft": -20, "left": 0.2})
    pilot.exchange([0, 0, 1300], steps=100)
    assert values(yoke.dump(), "craft/joints/velocity")[0] == pytest.approx(-20, rel=0.01)
    yoke("ctl", "stop")
    assert "warning" not in run.communicate()[1]


def test_a_bare_vehicle_gets_a_ground_an_origin_a_step_and_sensors(yoke):
    state = yoke.check(DRONE, "--autopilot", "px4", steps=250)
    assert state["time"] == 1
    assert values(state, "drone/sensors/gps/fix") == pytest.approx([47.397742, 8.545594, 488.1])
    assert values(state, "drone/sensors/imu/acceleration") == pytest.approx([0, 0, G], abs=0.05)
    assert math.hypot(*values(state, "drone/sensors/magnetometer/field")) == pytest.approx(
        48e-6, abs=2e-6
    )
    assert not [x for x in yoke.check(DRONE)["signals"] if "/sensors/" in x]


def test_a_urdf_vehicle_of_a_scene_is_free_unless_the_scene_fixes_it(yoke):
    flown = {"model": str(FIXTURES / "quad.urdf"), "rotors": {"rotor_*": {"max_speed": 900}}}
    objects = {"flown": flown, "tied": flown | {"base": "fixed", "position": [2, 0, 0]}}
    objects["parked"] = {"model": flown["model"], "position": [4, 0, 0]}
    state = yoke.check(yoke.scene({"objects": objects}), "--autopilot", "px4", steps=100)
    heights = [values(state, f"{x}/pose")[2] for x in objects]
    assert heights == pytest.approx([-G * 0.1**2 / 2, 0, 0], abs=1e-3)


def test_the_autopilot_gets_the_imu_nearest_to_the_airframe(yoke, connect):
    """PX4's Typhoon lists its camera's IMU first, and has its own on a link of its own too."""
    chain = ("board", "base"), ("arm", "base"), ("camera", "arm")
    parts = (link(x, 1) + joint(x, "revolute", above, x, lower=-1, upper=1) for x, above in chain)
    sensors = {
        x: {"type": "imu", "link": x, "bias": {"angular_velocity": bias}}
        for x, bias in (("camera", 1), ("board", 0.25))
    }
    scene = {"adapters": {"ardupilot": {"port": 0}}}
    yoke.start(scene_of(yoke, *parts, scene=scene, base="fixed", sensors=sensors))
    assert connect("ardupilot/robot").exchange()["imu"]["gyro"][0] == pytest.approx(0.25)


def test_a_files_gyro_gets_enough_noise_to_survive_px4s_rounding(yoke):
    """PX4 keeps whole steps of 2000 / 32768 degrees a second, and fails a gyro that never moves."""
    noise = "".join(
        tags(**{x: "<noise type='gaussian'><stddev>1e-4</stddev></noise>"}) for x in "xyz"
    )
    imu = f"<sensor name='imu' type='imu'>{tags(imu=tags(angular_velocity=noise))}</sensor></link>"
    model = yoke.write("craft.sdf", aircraft(MOTOR).replace("</link>", imu, 1)).name
    objects = {x: {"model": model} for x in ("flown", "quiet", "parked")}
    objects["quiet"]["sensors"] = {"imu": {"noise": {"angular_velocity": 0}}}
    adapters = {"px4": {"port": 0, "objects": ["flown", "quiet"]}}
    yoke.start({"objects": objects, "adapters": adapters})
    paths = [f"{x}/sensors/imu/noise/angular_velocity" for x in objects]
    found = [float(yoke("ctl", "get", f"{x}[x]").stdout.split()[-1]) for x in paths]
    assert math.radians(2000 / 32768) / found[0] < 1.5 and found[1:] == [0, 1e-4]


def test_each_instance_has_the_autopilots_own_port_on_loopback(yoke):
    """A network namespace keeps these fixed ports from the rest of the machine."""
    objects = {x: {"model": str(DRONE), "position": [i, 0, 0]} for i, x in enumerate("abcd")}
    adapters = {"px4": {"objects": ["a", "c"]}, "ardupilot": {"objects": ["b", "d"], "instance": 2}}
    isolated = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if yoke.execute(*isolated, "true", status=None).returncode != 0:
        pytest.skip("this machine gives no network namespace")
    scene = yoke.scene({"objects": objects, "adapters": adapters})
    run = yoke.spawn(*isolated, *yoke.command("run", scene))
    wait_until(lambda: yoke("dump", status=None).returncode == 0)
    yoke.until(lambda x: sum(bool(p["address"]) for p in x["participants"]) == 4)
    ports = {"px4/a": 4560, "px4/c": 4561, "ardupilot/b": 9022, "ardupilot/d": 9032}
    assert {x: address_of(yoke, x) for x in ports} == {x: ("127.0.0.1", ports[x]) for x in ports}
    run.terminate()
    run.wait()
    done = yoke.execute(
        *isolated, *yoke.command("run", DRONE, "--px4", "--", *yoke.command("dump"))
    )
    assert "tcp://127.0.0.1:4560" in done.stdout


@pytest.mark.parametrize(
    ("drone", "px4", "said"),
    [
        ({}, {"objects": "dron"}, "did you mean 'drone'"),
        ({}, {"outputs": "front_lift=1"}, "did you mean 'front_left'"),
        ({}, {"outputs": "front_left=16"}, "with an output from 0 to 15"),
        ({}, {"outputs": "front_left=1:0"}, "expected CONTROL=OUTPUT"),
        ({"rotors": {"*": {"max_speed": ".inf"}}}, {}, "has no limit to scale its output to"),
        ({"sensors": {"imu": False}}, {}, "'drone' has no imu, which PX4 needs"),
        ({}, {"port": "taken"}, "Address already in use"),
    ],
)
def test_what_cannot_fly_is_refused_with_its_line(yoke, drone, px4, said):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1] if "port" in px4 else 0
        scene = {"objects": {"drone": {"model": str(DRONE)} | drone}}
        scene["adapters"] = {"px4": px4 | {"port": port}}
        error = yoke("run", yoke.scene(scene), status=2).stderr.splitlines()[0]
    assert said in error and "scene.yaml:" in error
