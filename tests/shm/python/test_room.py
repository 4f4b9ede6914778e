"""Long runs do not run out: the room of what has left the world is used again, and no reader loses
what it is looking at."""

from pathlib import Path

import numpy as np
import pytest
import yoke

from harness import FIXTURES
from model_files import png

SIDE = 40  # of the ball's grid: 3,200 triangles, which take 58 kB


@pytest.fixture
def ball(harness):
    down, around = np.mgrid[0.05 : np.pi - 0.05 : (SIDE + 1) * 1j, 0 : 2 * np.pi : (SIDE + 1) * 1j]
    grid = np.dstack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)])
    lines = [f"v {x} {y} {z}\n" for x, y, z in grid.reshape(-1, 3)]
    for first in np.arange(1, grid.size // 3 + 1).reshape(SIDE + 1, -1)[:-1, :-1].flat:
        lines.append(f"f {first} {first + SIDE + 1} {first + SIDE + 2} {first + 1}\n")
    file = harness.write("ball.obj", "".join(lines))
    return lambda radius, **keys: {
        "shape": {"mesh": str(file), "scale": radius},
        "base": "fixed",
        **keys,
    }


def box(x, y, z=0.05):
    return {"shape": {"box": [0.1] * 3}, "position": [x, y, z]}


def shared_kb(sim):
    return Path(f"/dev/shm/yoke.{sim.world().name}").stat().st_blocks // 2


def radius_of(vertices):
    return np.linalg.norm(np.frombuffer(vertices, np.float32).reshape(-1, 3), axis=1).max()


def test_each_episode_has_a_new_mesh_and_texture_and_the_camera_sees_that_one(harness, ball):
    """Together they are more than the megabyte that the scene allows."""
    eye = {"type": "camera", "width": 9, "height": 9, "rate": 1000}
    post = {"shape": {"sphere": 0.01}, "base": "fixed", "sensors": {"eye": eye}}
    scene = {"limits": {"geometry": 1}, "objects": {"post": post}}
    with yoke.launch(harness.scene(scene)) as sim, sim.subscribe("post/eye") as camera:
        taken = []
        for episode in range(60):
            radius = 0.5 + episode / 100
            texture = str(harness.write("skin.png", png(8 + episode)))
            entry = ball(radius, position=[3, 0, 0], texture=texture)
            if episode % 3 == 0:
                sim.load(harness.write("next.yaml", {"objects": {"post": post, "ball": entry}}))
            else:
                sim.reset()
                sim.remove("ball")
                sim.create("ball", entry)
            depth = camera.at(sim.step()).depth[4, 4]
            assert depth == pytest.approx(3 - radius, abs=0.005)
            taken.append(shared_kb(sim))
        assert max(taken[30:]) <= max(taken[:30]) + 16


def test_a_mesh_stays_while_a_reader_has_it_and_goes_when_that_one_refreshes(harness, ball):
    """`describe` hands out the pointers of yoke_shape_at, and refreshes only at index 0."""
    with yoke.launch(harness.scene({"ground": True})) as sim:
        sim.create("first", ball(1))
        with_one = shared_kb(sim)
        copy = sim.shapes()[0].vertices
        name = sim.world().name
        with (
            yoke.attach(name, role="observer") as early,
            yoke.attach(name, role="observer") as late,
        ):
            held = early._connection.describe("SHAPE", 0, None)["vertices"]
            for radius in (2, 3, 4):
                sim.reset()
                sim.create("other", ball(radius))
                sim.world()
            assert radius_of(held) == pytest.approx(1)
            early.world()
            sim.reset()
            assert shared_kb(sim) <= with_one - 48
            sim.create("other", ball(5))  # at the very offsets that `late` has for the first
            gone = late._connection.describe("SHAPE", 1, None)
            assert (len(bytes(gone["triangles"])), gone["color"][3]) == (0, 0)
            assert radius_of(late.shapes()[0].vertices) == pytest.approx(5)
        assert radius_of(copy) == pytest.approx(1)


def test_what_does_not_fit_is_refused_and_a_reset_always_fits(harness, ball):
    scene = {"limits": {"geometry": 1}, "objects": {"own": ball(1)}}
    with yoke.launch(harness.scene(scene)) as sim:
        sim.remove("own")
        with pytest.raises(yoke.InvalidError, match=r"raise limits\.geometry"):
            for number in range(100):
                sim.create(f"ball{number}", ball(2 + number))
        assert len(sim.objects()) == number
        sim.reset()
        assert radius_of(sim.shapes()[0].vertices) == pytest.approx(1)


def test_two_thousand_boxes_need_no_setting(harness):
    scene = {"ground": True, "objects": {f"own{i}": box(i, -1) for i in range(3)}}
    many = {f"box{i}": box(i % 50, i // 50) for i in range(2000)}
    with yoke.launch(harness.scene(scene), engine="ode") as sim:
        sim.load(harness.write("many.yaml", {"ground": True, "objects": many}))
        sim.create("last", box(0, -1))
        assert len(sim.objects()) == 2001
        assert sim.step()["box1999/pose"][:3] == pytest.approx([49, 39, 0.05])


def test_when_the_engine_catches_up_with_new_bodies_changes_no_bit(harness, engine):
    """A query makes it do so at once, and without one it waits for the next step."""

    def run(asks):
        with yoke.launch(FIXTURES / "arm.yaml", engine=engine) as sim:
            sim.claim("arm")[:] = 1
            seen = []
            for i in range(12):
                sim.create(f"b{i}", box(2, 0.05 * i, 0.06 + 0.11 * i) | {"rpy": [0, 0.1, i]})
                if i % 3 == 2:
                    sim.remove(f"b{i - 1}")
                if asks:
                    sim.contacts()
                for _ in range(20 * (i % 4 == 3)):
                    sim.step()
                frame = sim.latest()
                seen += [frame[signal.path].tobytes() for signal in sim.signals()]
                if i % 4 != 3:
                    assert frame[f"b{i}/pose"][2] == 0.06 + 0.11 * i
            return seen

    assert run(asks=False) == run(asks=True)
