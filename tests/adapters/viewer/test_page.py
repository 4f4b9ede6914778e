"""What the page shows, read from its text and from the pixels on screen."""

import html
import math
from statistics import mean

import pytest
from PIL import Image
from playwright.sync_api import expect

from harness import values, wait_until
from puppet import Puppet
from robots import cube, joint, link, scene_of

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
    view("#pause").click()
    expect(view("#hint")).to_have_text("Drag a body to place it")
    view.slide("lift", 0.5)
    expect(view("#joints output")).to_have_text("0.500")
    view.slider("lift").focus()
    view.page.keyboard.press("Space")
    yoke.until(lambda state: state["state"] == "running")
    assert values(yoke.dump(), "robot/control") == [0.5]
    owner = Puppet(yoke, "robot", name="owner")
    expect(view.slider("lift")).to_be_disabled()
    expect(view("#joint-notes")).to_have_text("owner controls the grey joints.")
    owner.kill()
    expect(view.slider("lift")).to_be_enabled()


def test_a_slider_holds_a_falling_joint_and_that_of_a_mimic_says_why_it_is_off(yoke, view):
    weights = [link(name, 1) for name in ("car", "twin")]
    follows = '<mimic joint="lift"/>'
    slides = [
        joint("lift", "prismatic", "base", "car", lower=0, upper=1),
        joint("copy", "prismatic", "base", "twin", extra=follows, lower=0, upper=1),
    ]
    slow = {"gravity": [0, 0, -0.5], **REALTIME}
    yoke.start(scene_of(yoke, *weights, *slides, scene=slow, controls={}))
    view.open()
    expect(view.slider("copy")).to_be_disabled()
    expect(view("#joint-notes")).to_have_text("copy mimics lift; move that instead.")
    view.slider("lift").hover()
    view.page.mouse.down()
    expect(view("#joint-notes")).to_contain_text("No servo holds lift")
    began = yoke.dump()["time"]
    yoke.until(  # it would have fallen by 25 cm
        lambda state: state["time"] > began + 1 and values(state, "robot/joints/position")[0] > 0.45
    )


def test_on_a_phone_a_finger_places_a_paused_body_and_the_mouse_pushes_it(yoke, view):
    sensors = {name: {"type": name, "rate": 0.1} for name in ("camera", "lidar")}
    sensors["camera"] |= {"width": 8, "height": 6}
    sensors["lidar"] |= {"preset": "vlp16"}
    crate = cube(color=[1, 0, 0], sensors=sensors)
    yoke.start({"gravity": [0, 0, 0], "objects": {"crate": crate}, **REALTIME})
    view.page.set_viewport_size({"width": 390, "height": 600})
    view.open()
    for button in view("main button:visible, #timeline button:visible").all():
        box = button.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 390
    for button in ("#camera", "#lidar", "#follow", "#pause"):
        view(button).tap()
    expect(view("#hint")).to_have_text("Drag a body to place it")
    near, box = view.until(red), view("#scene").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    screen = view.page.context.new_cdp_session(view.page)

    def swipe(starts, ends):
        """The fingers rest before they lift, since a tap that follows a fling only stops it."""
        for kind, fingers in (("Start", starts), ("Move", ends), ("End", [])):
            points = [{"x": x + right, "y": y, "id": i} for i, right in enumerate(fingers)]
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
            view.page.wait_for_timeout(100)

    swipe([-30, 30], [-10, 10])  # a pinch zooms, even on a body
    places = view.until(red, lambda places: 0 < len(places) < len(near) / 4)
    assert values(yoke.dump(), "crate/pose")[:3] == [0, 0, 0]
    swipe([0], [60])
    view.until(red, lambda moved: abs(column(moved) - column(places) - 60) < 10)
    placed = yoke.dump()
    assert placed["state"] == "paused"
    assert values(placed, "crate/twist") == [0] * 6

    view("#pause").tap()
    expect(view("#hint")).to_contain_text("Drag a body to push it")
    view.page.mouse.move(x + 60, y)
    view.page.mouse.down()
    view.page.mouse.move(x, y)
    expect(view("#hint")).to_contain_text("Pushing crate with")
    far = math.hypot(*values(placed, "crate/pose")[:3])
    yoke.until(lambda state: math.hypot(*values(state, "crate/pose")[:3]) < 0.7 * far)


def test_dragging_a_link_while_time_stands_moves_its_joints_within_their_limits(yoke, view):
    yoke.start(lift(yoke, "position"))
    view.open()
    expect(view("#hint")).to_have_text("Drag a body to place it")
    places, box, mouse = view.until(red), view("#scene").bounding_box(), view.page.mouse
    x, y = box["x"] + column(places), box["y"] + row(places)
    mouse.move(x, y)
    mouse.down()
    mouse.move(x, y + 40)
    view.until(red, lambda moved: abs(row(moved) - row(places) - 40) < 8)
    mouse.move(x, y - 100)
    wait_until(lambda: position(yoke) == 1)
    yoke("ctl", "step", 1)
    assert values(yoke.dump(), "robot/control") == [1]  # so its servo keeps it there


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
    expect(view("figcaption")).to_have_text("mast/eye")
    view.until(green, lambda places: len(places) > 2000, "figure")
    view("#camera").click()
    expect(view("figure")).to_have_count(0)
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


def test_it_says_why_it_is_not_connected_and_shows_the_next_run(yoke, view):
    first = yoke.start({"objects": {"old": cube(base="fixed")}, **REALTIME})
    view.url = view.serve("--listen", "127.0.0.1:0", "--token", "secret")
    view.page.goto(view.url)
    expect(view("#notice")).to_contain_text("needs a token")
    view.page.goto(view.url + "?token=secret")
    expect(view("#state")).to_have_text("running")
    first.terminate()
    first.wait()
    expect(view("#state")).to_have_text("waiting for a run")
    expect(view("#factor")).not_to_contain_text("0")
    view.page.reload()
    expect(view("#notice")).to_contain_text("The run has ended")
    yoke.start({"objects": {"new": cube(base="fixed", color=[0, 1, 0])}})
    expect(view("#objects .name")).to_have_text(["new"])
    view.until(green)
