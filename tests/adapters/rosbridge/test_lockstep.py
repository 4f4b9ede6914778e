"""Lockstep topics. A joint's effort shows the last command, so each state says what it follows."""

from pytest import approx
from ros import header, seconds, start

from harness import FIXTURES

COMMANDS, STATES = "/arm/joint_commands", "/arm/joint_states"
ARM = {"model": str(FIXTURES / "pendulum.urdf")}


def node(join, address, state=STATES, command=COMMANDS):
    peer = join(address)
    peer.subscribe(state)
    peer.send("advertise", topic=command, type="sensor_msgs/msg/JointState")
    return peer


def answer(peer, stamp, effort, topic=COMMANDS):
    peer.publish(topic, {"header": header(stamp), "name": ["hinge"], "effort": [effort]})


def next_state(peer, topic=STATES):
    state = peer.next(topic)
    return approx(seconds(state["header"]["stamp"])), state["effort"][0]


def test_each_state_is_sent_once_and_each_answer_acts_on_the_period_after_it(yoke, join):
    address = start(yoke, {"objects": {"arm": ARM}}, lockstep=COMMANDS, period=0.01)
    yoke.until(lambda state: state["waiting_for"] == [COMMANDS])
    peer = node(join, address)
    for turn in range(5):  # it repeats each answer, and does so after the next state has come
        assert next_state(peer) == (turn / 100, turn / 8)
        if turn:
            answer(peer, (turn - 1) / 100, turn / 8)
        answer(peer, turn / 100, (turn + 1) / 8)
    assert next_state(peer) == (0.05, 5 / 8)

    # Its successor gets the state that it left unanswered. That one's stamps never advance.
    peer.socket.close()
    peer = node(join, address)
    for turn in range(5, 9):
        assert next_state(peer) == (turn / 100, turn / 8)
        answer(peer, 0, (turn + 1) / 8)

    # An answer to a state from before a reset is dropped.
    assert next_state(peer) == (0.09, 9 / 8)
    yoke("ctl", "reset")
    answer(peer, 0, -3)
    assert next_state(peer) == (0, 0)
    answer(peer, 0, 2)
    assert next_state(peer) == (0.01, 2)
    assert not peer.settle() and not peer.unread


def test_time_waits_for_each_topic_when_the_state_that_it_answers_has_gone_out(yoke, join):
    scan, other = "/eye/laser/points", "/other/joint_commands"
    laser = {"type": "lidar", "preset": "vlp16", "rate": 20}
    eye = {"shape": {"sphere": 0.1}, "base": "fixed", "position": [5, 0, 1]}
    objects = {
        "arm": ARM,
        "other": ARM | {"position": [0, 3, 0]},
        "eye": eye | {"sensors": {"laser": laser}},
    }
    address = start(
        yoke, {"objects": objects}, lockstep=[COMMANDS, other], answers=[STATES, scan], period=0.025
    )
    fast, slow = node(join, address), node(join, address, scan, other)
    for turn in range(5):
        assert next_state(fast) == (turn / 40, turn)
        answer(fast, turn / 40, turn + 1)
        if turn in {2, 4}:  # a sweep is stamped at its start, and comes at its end
            assert seconds(slow.next(scan)["header"]["stamp"]) == approx(turn / 40 - 0.05)
            state = yoke.until(lambda state: state["waiting_for"] == [other])
            assert state["time"] == approx(turn / 40)
            answer(fast, 1, -1)
            assert "answers no state" in fast.expect("status")["msg"]
            answer(slow, turn / 40, turn, other)
    assert next_state(fast) == (0.125, 5)
    assert yoke.dump()["signals"]["other/joints/effort"]["values"] == [4]

    # A node that leaves takes nothing with it: its command lasts until the next answer.
    slow.socket.close()
    yoke.until(lambda state: state["waiting_for"] == [COMMANDS])
    slow = node(join, address, scan, other)
    answer(fast, 0.125, 6)
    assert next_state(fast) == (0.15, 6)
    assert yoke.dump()["signals"]["other/joints/effort"]["values"] == [4]

    # A node may ask for a reset in place of its answer.
    assert fast.call("/sim/reset")["success"]
    assert next_state(fast) == (0, 0)


def test_settings_that_cannot_work_are_refused_with_their_line(yoke):
    for settings, complaint in (
        ({"lockstep": "/arm/joint_command"}, f"did you mean '{COMMANDS}'"),
        ({"lockstep": COMMANDS, "answers": COMMANDS}, "there is no state topic"),
        ({"lockstep": COMMANDS, "period": 0.0015}, "expected a whole number of 0.001 s steps"),
        ({"lockstep": COMMANDS, "time": "follow"}, "must be sim"),
    ):
        adapters = {"rosbridge": {"listen": "127.0.0.1:0"} | settings}
        scene = yoke.scene({"objects": {"arm": ARM}, "adapters": adapters})
        errors = yoke("run", scene, status=2).stderr
        assert complaint in errors and "scene.yaml:" in errors
