"""Who gets which capture, and who waits for whom."""

import math
import os
import signal

import pytest

from harness import wait_until
from puppet import BUSY, INVALID, NOT_FOUND, OK, STOPPED, TIMEOUT

CAMERA = {"type": "camera", "width": 8, "height": 6, "rate": 100}
SENSORS = {"camera": CAMERA, "lidar": {"type": "lidar", "columns": 32, "rate": 25}}


def participants(yoke):
    return {participant["name"]: participant for participant in yoke.dump()["participants"]}


@pytest.mark.parametrize("cores", [1, 2])
def test_there_is_a_thread_for_each_core_that_it_is_given(yoke, cores):
    given = sorted(os.sched_getaffinity(0))[:cores]
    scene = {"objects": {"rig": {"shape": {"sphere": 1}, "sensors": SENSORS}}}
    yoke.start(scene, preexec_fn=lambda: os.sched_setaffinity(0, given))
    wait_until(lambda: participants(yoke).get("optics", {}).get("address") == "")
    assert len(os.listdir(f"/proc/{participants(yoke)['optics']['pid']}/task")) == len(given)


def test_a_rate_need_not_divide_into_steps(rig, subscriber):
    rig({"camera": CAMERA | {"rate": 30}})
    client = subscriber("rig/camera")
    stamps = [math.ceil(n * 100 / 3) for n in range(5)]
    for step in range(140):
        capture = client.take()
        assert capture.stamp == max(stamp for stamp in stamps if stamp <= step)
        assert capture.number == stamps.index(capture.stamp) + 1 and capture.intact
        client("step", 1)


def test_only_what_is_subscribed_to_is_rendered_and_followed(yoke, rig, subscriber):
    rig(SENSORS)
    client = subscriber()
    client("step", 500)
    assert "optics/frames" not in participants(yoke)
    client("subscribe", "rig/camera", 0)
    assert (client.take().number, client.take().stamp) == (1, 500)
    client("step", 20)
    client.take()
    client("subscribe", "rig/lidar", 0)  # at a frame that the renderer is already done with
    client("step", 40)
    assert (client.take(1).number, client.take(1).stamp) == (1, 520)
    client("unsubscribe", 0)
    client("unsubscribe", 1)
    wait_until(lambda: "optics/frames" not in participants(yoke))


def test_a_capture_from_before_the_subscription_is_never_given(rig, subscriber):
    rig(SENSORS)
    subscriber("rig/camera", role="follower")
    client = subscriber()
    client("step", 5)
    client("subscribe", "rig/camera", 0)
    assert "since the subscription" in client.take(expect=NOT_FOUND).error


def test_a_subscriber_to_every_capture_holds_time_and_loses_none(yoke, rig, subscriber):
    rig(SENSORS)
    slow, driver = subscriber("rig/camera", role="observer", every=True), subscriber()
    driver.send("step", 400)
    yoke.until(lambda state: "optics/frames" in state["waiting_for"] and state["step"] > 40)
    for n in range(41):
        slow("poll", 0, 20)
        capture = slow.take(how="next")
        assert (capture.number, capture.stamp, capture.intact) == (n + 1, 10 * n, True)
    assert driver.receive().step == 400


def test_a_follower_gets_every_capture_of_each_sensor_through_a_reset(rig, subscriber):
    rig(SENSORS)
    recorder = subscriber("rig/camera", "rig/lidar", role="follower", every=True)
    driver = subscriber()
    for words in ("step", 130), ("reset", 0), ("step", 90):
        driver.send(*words)
    seen = [set(), set()]
    for _ in range(131 + 91):
        recorder("step", 1, expect=None)
        for index, stamps in enumerate(seen):
            if (capture := recorder.take(index, expect=None)).result == OK:
                stamps.add((capture.epoch, capture.stamp))
    assert seen[0] == {(0, s) for s in range(0, 131, 10)} | {(1, s) for s in range(0, 91, 10)}
    assert seen[1] == {(0, 0), (0, 40), (0, 80), (1, 0), (1, 40)}


def test_a_dead_subscriber_holds_nothing(yoke, rig, subscriber):
    rig(SENSORS)
    slow, driver = subscriber("rig/camera", role="observer", every=True), subscriber()
    driver.send("step", 400)
    yoke.until(lambda state: "optics/frames" in state["waiting_for"] and state["step"] > 40)
    slow.kill()
    assert driver.receive().step == 400


def test_a_subscriber_to_the_newest_slows_nobody_and_can_tell_an_overwrite(rig, subscriber):
    rig(SENSORS)
    driver, slow = subscriber("rig/camera"), subscriber("rig/camera", role="observer")
    assert slow.take(how="next").number == 1
    slow("poll", 0, 0, expect=None)
    slow.take(how="next", timeout=0, expect=TIMEOUT)
    driver("step", 400)
    driver.take()
    assert not slow("look").intact
    slow("poll", 0, 20)
    assert slow.take(how="next", timeout=0).number == slow.take(how="latest").number == 41


def test_in_realtime_a_late_renderer_leaves_captures_out_and_counts_them(yoke, rig, subscriber):
    rig(SENSORS, clock={"mode": "realtime"})
    client = subscriber("rig/camera", role="observer", every=True)
    client.take(how="next")
    with yoke.stopped(participants(yoke)["optics"]["pid"]):
        step = yoke.dump()["step"]
        yoke.until(lambda state: state["step"] > step + 300)
    capture = wait_until(lambda: (c := client.take(how="next")).stamp > step + 300 and c)
    assert capture.number < capture.stamp / 10 - 15
    assert participants(yoke)["optics"]["drops"] > 15


def test_a_renderer_that_is_killed_is_replaced(yoke, rig, subscriber):
    rig(SENSORS)
    client = subscriber("rig/camera")
    client.take()
    os.kill(participants(yoke)["optics"]["pid"], signal.SIGKILL)
    client("step", 10)
    assert (client.take().number, client.take().stamp) == (2, 10)


def test_captures_that_a_delay_holds_back_outlive_their_renderer(yoke, rig, subscriber):
    rig({"camera": SENSORS["camera"] | {"delay": 0.03}})
    client = subscriber("rig/camera")
    client("step", 30)
    assert client.take().stamp == 0
    os.kill(participants(yoke)["optics"]["pid"], signal.SIGKILL)
    for number in range(1, 6):
        client("step", 10)
        assert (client.take().number, client.take().stamp) == (number + 1, 10 * number)


def test_the_end_of_the_simulation_ends_a_wait(yoke, rig, subscriber):
    process = rig(SENSORS)
    client = subscriber("rig/lidar", role="observer")
    client.send("take", 0, "next", -1)
    yoke("ctl", "stop")
    client.receive(STOPPED)
    client("poll", 0, 20)
    assert process.wait(20) == 0
    assert "optics" not in process.stderr.read()


def test_another_renderer_can_take_a_sensor(rig, subscriber):
    rig(SENSORS, adapters={"optics": {"skip": "rig/camera"}})
    own, client = subscriber(role="follower"), subscriber()
    assert "already has a renderer" in own("open", "rig/lidar", expect=BUSY).error
    own("open", "rig/camera")
    client.send("subscribe", "rig/camera", 0)
    own("render", 77)
    client.receive()
    assert client.take().rgb[0, 0, 0] == 77


def test_bad_subscriptions_are_refused(rig, subscriber):
    rig(SENSORS)
    client = subscriber(*["rig/camera"] * 256)
    assert "256 subscriptions" in client("subscribe", "rig/camera", 0, expect=BUSY).error
    assert "rig/camera, rig/lidar" in client("subscribe", "rig/eye", 0, expect=NOT_FOUND).error
    client("subscribe", "rig/camera", 7, expect=INVALID)
    client("unsubscribe", 3)
    client("subscribe", "rig/lidar", 0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"skip": "rig/camra"}, "did you mean 'rig/camera'?"), ({"threads": 999}, "at most 256")],
)
def test_bad_settings_name_their_line(yoke, settings, message):
    rig = {"shape": {"sphere": 1}, "sensors": SENSORS}
    scene = yoke.scene({"objects": {"rig": rig}, "adapters": {"optics": settings}})
    errors = yoke("run", scene, status=2).stderr
    assert message in errors and "scene.yaml:" in errors
