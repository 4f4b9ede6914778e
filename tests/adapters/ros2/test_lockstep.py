"""A node on the real rclpy, which knows nothing of Yoke, in lockstep."""

import math
import shlex
import sys

import numpy as np
from pytest import approx

from harness import BUILD, FIXTURES, ROOT, G, values, wait_until
from manual import blocks

TURNS, PERIOD = 100, 0.02
COMMANDS, STATES = "/joint_commands", "/joint_states"


def swing(peer, commands, states, until, most_delay):
    """Pumps the pendulum up, which is sensitive to any late command. It stops answering `until`."""
    import random
    import time

    from rclpy.parameter import Parameter
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import JointState

    peer.node.set_parameters([Parameter("use_sim_time", value=True)])
    publisher = peer.node.create_publisher(JointState, commands, 10)
    seen = []

    def answer(state):
        seen.append([state.header.stamp.sec * 10**9 + state.header.stamp.nanosec, *state.position])
        if seen[-1][0] < until * 1e9:
            time.sleep(random.uniform(0, most_delay))
            effort = 0.5 * state.velocity[0] + 0.1
            publisher.publish(JointState(header=state.header, name=state.name, effort=[effort]))

    peer.node.create_subscription(JointState, states, answer, qos_profile_sensor_data)
    peer.until(lambda: seen and seen[-1][0] >= until * 1e9)
    return seen


def test_a_run_has_the_same_bits_under_load_and_with_a_node_that_is_killed(yoke, ros2):
    pendulum = {"model": str(FIXTURES / "pendulum.urdf"), "initial": {"hinge": 0.5}}
    scene = {
        "objects": {"pendulum": pendulum},
        "adapters": {"ros2": {"lockstep": COMMANDS, "period": PERIOD}},
    }
    yoke.start(scene)
    first = ros2.run(swing, COMMANDS, STATES, TURNS * PERIOD, 0)
    assert [stamp for stamp, _ in first] == [turn * 2 * 10**7 for turn in range(TURNS + 1)]
    assert max(angle for _, angle in first) > 0.6
    end = yoke.until(lambda state: state["waiting_for"] == [COMMANDS])
    assert values(end, "pendulum/joints/position") == first[-1][1:]

    yoke("ctl", "reset")
    ros2.release = "kilted"
    load = yoke.spawn(sys.executable, "-c", "for _ in range(10**9): pass")
    doomed = ros2.spawn(swing, COMMANDS, STATES, 100, 0.02)
    wait_until(lambda: yoke.dump()["time"] > 10 * PERIOD)
    doomed.kill()
    second = ros2.run(swing, COMMANDS, STATES, TURNS * PERIOD, 0.002)
    load.kill()
    assert 0 < len(second) < TURNS - 9 and second == first[-len(second) :]


def test_the_manuals_node_brakes_the_pendulum(yoke, ros2):
    scene, node, command, output = (x.text for x in blocks(ROOT / "docs/ros-lockstep.md"))
    (yoke.folder / "fixtures").symlink_to(FIXTURES)
    yoke.write("waiting.yaml", scene)
    yoke.write("damper.py", node)
    variables = [f"{name}={value}" for name, value in ros2.environment.items()]
    *run, python, script = shlex.split(command)[1:]
    assert python == "python3"
    printed = yoke(*run, "env", *variables, sys.executable, script).stdout
    assert printed == output

    # The same pendulum, with each torque held for 0.01 s.
    angle, rate, torque, angles = 0.5, 0, 0, []
    for step in range(20_001):
        angles += [angle] if step % 10_000 == 0 else []
        torque = -2 * rate if step % 100 == 0 else torque
        rate += 1e-4 * (torque - G * math.sin(angle)) / 1.001
        angle += 1e-4 * rate
    assert [float(x.split()[2]) for x in output.splitlines()] == approx(angles, abs=1e-3)


def test_the_guides_rover_laps_the_shelf_and_its_odometry_drifts(yoke, ros2):
    steps = [
        x.text
        for x in blocks(ROOT / "docs/guides/mobile-robot.md")
        if x.marks.get("elsewhere", "").endswith("test_lockstep.py")
    ]
    scene, node, commands, comparison, plot, drift = steps
    (yoke.folder / "fixtures").symlink_to(FIXTURES)
    yoke.write("shelf.yaml", scene)
    yoke.write("follow_wall.py", node)
    python = [
        "env",
        *(f"{name}={value}" for name, value in ros2.environment.items()),
        sys.executable,
    ]
    for command in commands.splitlines():
        printed = yoke(*shlex.split(command.replace("python3", shlex.join(python)))[1:]).stdout
    assert printed == comparison

    plotting = yoke.environment | {"PYTHONPATH": str(BUILD / "python")}
    said = yoke.execute(sys.executable, "-c", plot, env=plotting).stdout
    assert float(said.split()[3]) == approx(float(drift.split()[3]), abs=0.02)

    # Wheels that are taken to be further apart seem to turn the base less, in that ratio.
    def turn(signal):
        table = yoke("dump", "--file", "laps.mcap", "--csv", "--only", signal).stdout
        qw, qz = np.loadtxt(table.splitlines()[1::50], delimiter=",", usecols=(5, 8)).T
        return np.unwrap(2 * np.arctan2(qz, qw))[-1]

    turned = turn("rover/pose")
    assert turned > 2 * math.tau
    assert turn("rover/devices/drive/odometry") / turned == approx(240 / 245, abs=0.005)
