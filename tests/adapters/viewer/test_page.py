"""What the page shows, read from its text and from the pixels on screen."""

import html
import math
from statistics import mean

import pytest
from PIL import Image
from playwright.sync_api import expect

from harness import YOKE, values, wait_until
from puppet import Puppet
from robots import cube, joint, link, scene_of, wheel

REALTIME = {"clock": {"mode": "realtime", "wait_for": []}}


def red(r, g, b):
    return r > 90 and max(g, b) < r / 3


def green(r, g, b):
    return g > 90 and max(r, b) < g / 3


def teal(r, g, b):
    return min(g, b) > r + 40


def pink(r, g, b):
    return r > 200 and g < 90 and 90 < b < 140


def lift(yoke, mode="effort", name="lift", **scene):
    """A red cube on a vertical slide, in a world without gravity."""
    looks = """<visual><geometry><box size="0.2 0.2 0.2"/></geometry>
        <material name="red"><color rgba="1 0 0 1"/></material></visual>"""
    slide = joint(html.escape(name), "prismatic", "base", "car", lower=0, upper=1, effort=100)
    settings = {"controls": {name: mode}, "initial": {name: 0.8}}
    scene = {"gravity": [0, 0, 0]} | scene
    return scene_of(yoke, link("car", 1, extra=looks), slide, scene=scene, **settings)


def row(places):
    return mean(y for _, y in places) if places else math.nan


def column(places):
    return mean(x for x, _ in places) if places else math.nan


def position(yoke):
    return values(yoke.dump(), "robot/joints/position")[0]


def test_a_joint_that_moves_moves_on_screen(yoke, view):
    yoke.start(lift(yoke))
    view.open()
    high = row(view.until(red))
    yoke("ctl", "set", "robot/joints/position", 0.3)
    view.until(red, lambda places: row(places) > high + 40)
    expect(view("#joints output")).to_have_text("0.300")
    expect(view(".legend output")).to_have_text("0.300")
    view.slide("lift", 0.8)
    view.until(red, lambda places: abs(row(places) - high) < 1)
    assert position(yoke) == pytest.approx(0.8)
    assert yoke.dump()["step"] == 0


def test_a_slider_sets_the_target_of_a_servo_until_that_is_claimed(yoke, view):
    yoke.start(lift(yoke, "position", **REALTIME))
    view.open()
    view.slide("lift", 0.25)
    yoke.until(lambda state: values(state, "robot/control") == [0.25])
    wait_until(lambda: abs(position(yoke) - 0.25) < 1e-3)
    owner = Puppet(yoke, "robot", name="owner")
    expect(view.slider("lift")).to_be_disabled()
    owner.kill()
    expect(view.slider("lift")).to_be_enabled()


def test_a_stopped_controller_is_named(yoke, view):
    yoke.start(wheel(yoke))
    controller = Puppet(yoke, "robot", name="sleeper")
    controller("step", 7)
    with yoke.stopped(controller.process.pid):
        view.open()
        expect(view("#state")).to_have_text("waiting for robot")
        expect(view("#participants .awaited .name")).to_have_text("sleeper")
        expect(view("#steps")).to_have_text("7")


def test_pause_pauses_and_step_and_reset_do_as_they_say(yoke, view):
    yoke.start(wheel(yoke, scene=REALTIME))
    view.open()
    view("#pause").click()
    expect(view("#state")).to_have_text("paused")
    step = yoke.dump()["step"]
    expect(view("#steps")).to_have_text(str(step))
    view("#step").click()
    expect(view("#steps")).to_have_text(str(step + 1))
    view("#reset").click()
    expect(view("#time")).to_have_text("0.000")
    view.page.get_by_role("button", name="Resume").click()
    yoke.until(lambda state: state["step"] > 0)


def test_a_step_that_a_controller_holds_up_does_not_block_the_other_buttons(yoke, view):
    yoke.start(wheel(yoke))
    Puppet(yoke, "robot")
    view.open()
    view("#pause").click()
    expect(view("#state")).to_have_text("paused")
    view("#step").click()
    expect(view("#state")).to_have_text("waiting for robot")
    view("#reset").click()
    yoke.until(lambda state: state["epoch"] == 1)


def test_it_shows_a_replay(yoke, view):
    scene = yoke.scene(wheel(yoke))
    yoke("run", scene, "--record", "run.mcap", "--", YOKE, "ctl", "step", 2000)
    yoke.spawn(YOKE, "replay", "run.mcap", "--name", yoke.name, "--rtf", 0.01)
    view.open()
    expect(view.slider("hinge")).to_be_disabled()
    expect(view("#steps")).not_to_have_text("0")


def test_a_plot_draws_any_signal_and_an_unknown_one_is_explained(yoke, view):
    yoke.start(wheel(yoke, mode={"mode": "effort", "value": 2}))
    view.open()
    view(".plot .close").click()
    for name in ("robot/speed", "robot/joints/velocity[hinge]"):
        view("#signal").fill(name)
        view("#signal").press("Enter")
    expect(view("#toast")).to_contain_text("there is no signal 'robot/speed'")
    expect(view(".legend output")).to_have_text("0.000")
    yoke("ctl", "step", 500)
    expect(view(".legend li")).to_have_text("hinge1.000rad/s")  # 2 Nm on 1 kg m^2 for 0.5 s
    line = view.until(lambda r, g, b: b > 200 > r + 60, selector=".chart")
    assert min(line)[1] > max(line)[1] + 50  # it rises from left to right


def test_names_from_files_stay_text(yoke, view):
    name = "<img src=x onerror=document.title=1><b>&amp;"
    yoke.start(lift(yoke, name=name))
    Puppet(yoke, "robot", name="<i>me")
    view.open()
    expect(view("#joints .name")).to_have_text(name)
    expect(view(".legend .name")).to_have_text(name)
    expect(view("#participants")).to_contain_text("<i>me")
    expect(view("img, b, i")).to_have_count(0)


def test_objects_come_and_go_with_their_meshes_and_textures(yoke, view):
    yoke.start({"objects": {"crate": cube(1, base="fixed", color=[1, 0, 0])}})
    view.open()
    view.until(red)
    Image.new("RGB", (2, 2), (0, 255, 0)).save(yoke.folder / "green.png")
    yoke.write(
        "pyramid.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    )
    entry = "{shape: {mesh: pyramid.obj}, base: fixed, texture: green.png, color: [1, 1, 1]}"
    yoke("ctl", "create", "pyramid", entry)
    yoke("ctl", "remove", "crate")
    expect(view("#objects .name")).to_have_text(["pyramid"])
    view.until(green, lambda places: len(places) > 300)
    assert not view.pixels("#scene", red)


def test_toggles_show_collision_shapes_frames_and_contacts(yoke, view):
    ball = {"shape": {"sphere": 0.1}, "mass": 1, "color": [0.5] * 3, "position": [0, 0, 0.099]}
    yoke.start({"ground": True, "objects": {"ball": ball}})
    view.open()

    def blue(r, g, b):
        return b > g + 70

    for toggle, color in (("#collisions", teal), ("#frames", blue), ("#contacts", pink)):
        assert not view.pixels("#scene", color)
        view(toggle).click()
        view.until(color)
    expect(view("#contact-count")).to_have_text("1")


def test_in_lockstep_the_camera_and_the_cloud_come_when_asked_for(yoke, view):
    sensors = {
        "eye": {"type": "camera", "width": 32, "height": 24, "fov": 0.5, "rate": 10},
        "lidar": {"type": "lidar", "preset": "vlp16", "rate": 10},
    }
    mast = {"shape": {"sphere": 0.01}, "base": "fixed", "sensors": sensors}
    wall = cube(1, base="fixed", position=[2, 0, 0], color=[0, 1, 0])
    yoke.start({"objects": {"mast": mast, "wall": wall}})
    view.open()
    for toggle in ("#camera", "#lidar"):
        expect(view(toggle)).to_have_attribute("aria-pressed", "false")
        view(toggle).click()
    view("#visuals").click()
    wait_until(lambda: yoke("ctl", "step", 100) and view("figure").count(), 90)
    expect(view("figcaption")).to_have_text("mast/eye")
    view.until(green, lambda places: len(places) > 2000, "figure")
    view("#camera").click()
    expect(view("figure")).to_have_count(0)
    yoke("ctl", "step", 200)
    view.until(pink, lambda places: len(places) > 100)


def test_the_view_follows_the_selected_object_until_told_not_to(yoke, view):
    yoke.start({"objects": {"crate": cube(color=[1, 0, 0])}})
    view.open()
    view.until(red)
    for x, in_sight in ((50, True), (100, False)):
        yoke("ctl", "set", "crate/pose", x, 0, 0, 1, 0, 0, 0)
        expect(view(".legend output").first).to_have_text(f"{x}.000")
        view.page.evaluate("new Promise(drawn => requestAnimationFrame(drawn))")
        assert bool(view.pixels("#scene", red)) == in_sight
        view("#follow").click()


def test_dragging_orbits_and_pans_and_the_wheel_zooms(yoke, view):
    """A drag as long as the view is high is a full turn; a pan keeps up with the pointer."""
    sides = {"west": (-1, [1, 0, 0]), "east": (1, [0, 1, 0])}
    objects = {
        name: cube(0.5, base="fixed", position=[x, 0, 1], color=color)
        for name, (x, color) in sides.items()
    }
    yoke.start({"objects": objects})
    view.open()
    box, mouse = view("#scene").bounding_box(), view.page.mouse

    def drag(right, button="left"):
        x, y = box["x"] + (box["width"] - right) / 2, box["y"] + box["height"] / 2
        mouse.move(x, y)
        mouse.down(button=button)
        mouse.move(x + right, y)
        mouse.up(button=button)

    west, east = view.until(red), view.until(green)
    assert column(west) + 50 < column(east)
    drag(box["height"] / 2)
    west = view.until(red, lambda places: abs(column(places) - column(east)) < 5)
    drag(-40, "right")
    west = view.until(red, lambda places: 30 < column(west) - column(places) < 60)
    mouse.wheel(0, 1000)
    view.until(red, lambda places: 0 < len(places) < len(west) / 2)


def test_it_reconnects_after_a_restart(yoke, view):
    first = yoke.start({"objects": {"old": cube(base="fixed")}})
    view.open("--listen", "127.0.0.1:0", "--token", "secret", query="?token=secret")
    first.terminate()
    first.wait()
    expect(view("#state")).to_have_text("reconnecting")
    yoke.start({"objects": {"new": cube(base="fixed", color=[0, 1, 0])}})
    expect(view("#objects .name")).to_have_text(["new"])
    view.until(green)
