"""The page's timeline and plots, in live runs and in replays."""

from playwright.sync_api import expect

from harness import YOKE, values, wait_until
from puppet import Puppet
from robots import cube, wheel

SPEED = "robot/joints/velocity[hinge]"


def driven_wheel(yoke, torque, **settings):
    """Its inertia is 1, so its speed is the torque times the time."""
    return wheel(yoke, mode={"mode": "effort", "value": torque}, **settings)


def line_color(r, g, b):
    return b > 200 > r + 60


def violet(r, g, b):
    return b > g + 30 and r > g + 5


def test_the_timeline_goes_back_and_forth_in_a_live_run(yoke, view):
    yoke.start(driven_wheel(yoke, 2, scene={"clock": {"wait_for": []}}))
    for command in (("step", 300), ("set", "robot/joints/position", 1), ("step", 700)):
        yoke("ctl", *command)
    view.open()
    keys = view.page.keyboard
    expect(view("#state")).to_have_text("waiting for a controller: none is attached")
    expect(view("#length")).to_have_text("1.000 s")
    view.enter("#time", "soon")
    expect(view("#toast")).to_contain_text("'soon' is not a time")
    view.enter("#time", "0,5 s")
    expect(view("#steps")).to_have_text("500")
    assert view("#toast").is_hidden()
    expect(view("#time")).to_have_value("0.500")
    assert abs(values(yoke.dump(), "robot/joints/velocity")[0] - 1) < 1e-9
    keys.type("0.4\n")  # the box still has the focus
    expect(view("#steps")).to_have_text("400")
    view("#back").click()
    expect(view("#time")).to_have_value("0.399")
    keys.press(".")
    expect(view("#steps")).to_have_text("400")
    keys.press("[")
    expect(view("#mark")).to_contain_text("0.300 s: set")
    view("#position").press("End")
    expect(view("#steps")).to_have_text("1000")
    view("#position").click()  # in its middle
    yoke.until(lambda state: abs(state["step"] - 500) < 20)
    view("#speed").select_option("0.25")
    wait_until(lambda: float(yoke("ctl", "get", "real_time_factor").stdout) == 0.25)

    view("#reset").click()
    expect(view("#marks .reset")).to_have_count(1)
    epoch = yoke.dump()["epoch"]
    keys.press("Space")
    assert yoke.until(lambda state: state["state"] != "paused")["epoch"] == epoch

    yoke("ctl", "set", "robot/control", 1e300)
    assert "diverged" in yoke("ctl", "step", 9, status=None).stderr
    expect(view("#state")).to_contain_text("faulted")
    view("#marks .fault").click()
    expect(view("#state")).to_have_text("paused")
    expect(view("#mark")).to_contain_text("fault: 'robot' diverged")


def test_steps_under_a_frozen_controller_show_as_pending_and_a_reset_drops_them(yoke, view):
    yoke.start(wheel(yoke))
    view.open()
    expect(view("#state")).to_have_text("waiting for a controller of robot: none is attached")
    controller = Puppet(yoke, "robot", name="sleeper")
    controller("step", 7)
    expect(view("#state")).to_have_text("waiting for sleeper, which controls robot")
    expect(view("#participants .awaited .name")).to_have_text("sleeper")
    for _ in range(3):
        view("#step").click()
    expect(view("#pending")).to_have_text("3 steps pending")
    expect(view("#participants li:not(.awaited) .name")).to_have_text(["view"])
    view("#reset").click()
    expect(view("#pending")).to_be_hidden()
    controller.kill()
    state = yoke.until(lambda state: len(state["participants"]) == 1)
    assert (state["step"], state["state"]) == (0, "paused")
    view("#step").click()
    expect(view("#steps")).to_have_text("1")


def test_plots_have_gaps_digits_and_every_element_and_last_through_a_reload(yoke, view):
    scene = driven_wheel(yoke, 2, sensors={"gps": {"type": "gps"}})
    scene["origin"] = {"latitude": 55.7544426, "longitude": 48.742684, "altitude": 0}
    yoke.start(scene)
    view.open()
    view(".plot .close").click()
    view.enter("#signal", "robot/speed")
    expect(view("#toast")).to_contain_text("there is no signal 'robot/speed'")
    view.enter("#signal", SPEED)
    expect(view(".legend output")).to_have_text("0.000")
    with yoke.stopped(yoke.view.pid):
        yoke("ctl", "step", 500)
    expect(view(".legend li")).to_have_text("hinge1.000rad/s")
    expect(view(".plot h3 output")).to_have_text("at 0.500 s")
    width = view(".chart").bounding_box()["width"]
    line = view.until(line_color, lambda places: len(places) > 20, ".chart")
    assert not [x for x, _ in line if 0.3 < x / width < 0.7]  # the steps that it did not see

    for path in ("pose", "twist", "control", "sensors/gps/fix"):
        view.enter("#signal", f"robot/{path}")
    view("#frames").click()
    view.page.reload()
    expect(view(".plot")).to_have_count(5)
    expect(view("#frames")).to_have_attribute("aria-pressed", "true")
    expect(view(".plot").last.locator(".legend output").first).to_have_text("55.7544426")
    view(".plot .close").first.press("Enter")
    expect(view(".plot .close").first).to_be_focused()


def test_a_replay_waits_for_its_page_and_shows_a_second_recording_as_a_ghost(yoke, view):
    for name, torque, push, steps in (("a.mcap", 2, 0, 300), ("b.mcap", 3, 1, 200)):
        scene = driven_wheel(yoke, torque, scene={"gravity": [0, 0, 0]})
        scene["objects"]["crate"] = cube(twist=[0, push, 0, 0, 0, 0], position=[0.5, 0, 0])
        yoke("run", yoke.scene(scene), "--record", name, "--", YOKE, "ctl", "step", steps)
    view.url = view.serve("--ghost", "b.mcap", replay="a.mcap")
    assert yoke.until(lambda state: state["state"] == "paused")["step"] == 0
    view.page.goto(view.url)
    expect(view("#state")).to_have_text("end of the recording")
    expect(view.slider("hinge")).to_be_disabled()
    view.until(violet, lambda places: len(places) > 50)
    view(".plot .close").click()
    view.enter("#signal", SPEED)
    expect(view(".legend output")).to_have_text(["0.600", "\N{EN DASH}"])  # the ghost has ended
    view.enter("#time", "0.1")
    expect(view(".legend output")).to_have_text(["0.200", "0.300"])
    view("#reset").click()
    expect(view("#steps")).to_have_text("0")
    view.until(violet, lambda places: not places)  # the two runs start alike
    assert yoke.view.poll() is None
