"""Clouds against geometry."""

import numpy as np
import pytest

from puppet import NOT_FOUND

VLP16 = {"lidar": {"type": "lidar", "preset": "vlp16", "rate": 10}}
MILLIMETRE = 1e-3


def sweep(client):
    client("step", 100)
    return client.take().points


def fixed(shape, position, **keys):
    return {"shape": shape, "base": "fixed", "position": position, **keys}


def test_ranges_to_a_plane_match_and_misses_are_left_out(rig, subscriber):
    rig(VLP16, mount={"position": [3, 4, 2]}, ground=True)
    points = sweep(subscriber("rig/lidar"))
    elevation = np.radians(-15 + 2.0 * points["ring"])
    assert len(points) == 7 * 1800  # the ring at -1 degree meets the ground beyond 100 m
    ranges = np.linalg.norm(points["xyz"], axis=1)
    assert ranges == pytest.approx(-2 / np.sin(elevation), abs=MILLIMETRE)
    column = np.arange(len(points)) // 7
    assert points["time"] == pytest.approx(column * 0.1 / 1800, abs=1e-7)
    heading = (points["xyz"][:, 0] + 1j * points["xyz"][:, 1]) / (ranges * np.cos(elevation))
    assert heading == pytest.approx(-np.exp(-2j * np.pi * column / 1800), abs=1e-5)


def outside(half_extents):
    """The signed distance from a box, given each point's distances along its axes."""
    return np.linalg.norm(np.maximum(half_extents, 0), axis=1) + np.minimum(half_extents.max(1), 0)


SURFACES = [
    ({"box": [4, 6, 3]}, lambda p: outside(abs(p) - [2, 3, 1.5])),
    ({"sphere": 4}, lambda p: np.linalg.norm(p, axis=1) - 4),
    ({"ellipsoid": [4, 8, 6]}, lambda p: 4 * (np.linalg.norm(p / [2, 4, 3], axis=1) - 1)),
    (
        {"cylinder": {"radius": 2, "length": 3}},
        lambda p: outside(np.c_[np.hypot(p[:, 0], p[:, 1]) - 2, abs(p[:, 2]) - 1.5]),
    ),
    (
        {"capsule": {"radius": 2, "length": 3}},
        lambda p: np.linalg.norm(p - [0, 0, 1] * p.clip(-1.5, 1.5), axis=1) - 2,
    ),
]


@pytest.mark.parametrize("base", ["fixed", "free"])
@pytest.mark.parametrize(("shape", "distance"), SURFACES, ids=[next(iter(s)) for s, _ in SURFACES])
def test_each_ray_stops_where_it_first_meets_the_shape(
    rig, subscriber, rotation, shape, distance, base
):
    at, turn, tilt = [20, 12, 1], [0.4, 1.0, -0.7], [0.05, -0.04, 1.1]
    rig(VLP16, {"it": fixed(shape, at, rpy=turn, base=base)}, mount={"rpy": tilt})
    points = sweep(subscriber("rig/lidar"))["xyz"].astype(float)

    def from_surface(xyz):
        return distance((xyz @ rotation(*tilt).T - at) @ rotation(*turn))

    assert len(points) > 100
    assert abs(from_surface(points)).max() < MILLIMETRE
    back = points / np.linalg.norm(points, axis=1, keepdims=True) * MILLIMETRE
    assert (from_surface(points - back) > 0).all()


def test_a_wall_is_straight_after_deskewing_a_scan_at_20_metres_a_second(rig, subscriber):
    rig(VLP16, {"wall": fixed({"box": [200, 1, 60]}, [0, 12.5, 0])})
    client = subscriber("rig/lidar")
    client("set", "rig", 0, 20, 0, 1, 0, 0, 0, 1)
    sweep(client)
    points = sweep(client)
    y = points["xyz"][:, 1]
    assert np.ptp(y) > 0.8
    assert 2 + y + 20 * points["time"] == pytest.approx(12, abs=MILLIMETRE)


def test_a_turning_sensor_casts_each_column_from_its_own_attitude(rig, subscriber):
    spinning = {"base": "free", "twist": [0, 0, 0, 0, 0, 3]}
    rig(VLP16, {"wall": fixed({"box": [1, 40, 60]}, [10.5, 0, 0])}, mount=spinning)
    points = sweep(subscriber("rig/lidar"))
    seen = (points["xyz"][:, 0] + 1j * points["xyz"][:, 1]) * np.exp(3j * points["time"])
    assert len(points) > 1000
    assert seen.real == pytest.approx(10, abs=MILLIMETRE)


def test_a_moving_object_is_met_where_it_is_at_each_columns_time(rig, subscriber):
    wall = {"shape": {"box": [1, 40, 60]}, "position": [10.5, 0, 0], "twist": [15, 0, 0, 0, 0, 0]}
    rig(VLP16, {"wall": wall})
    points = sweep(subscriber("rig/lidar"))
    assert len(points) > 1000
    assert points["xyz"][:, 0] == pytest.approx(10 + 15 * points["time"], abs=MILLIMETRE)


def test_any_elevations_part_of_a_circle_and_range_limits(rig, subscriber):
    lidar = {
        "type": "lidar",
        "elevations": [-0.5, 0, 0.1],
        "columns": 21,
        "fov": 2,
        "range": [2, 8],
    }
    rig({"lidar": lidar}, {"wall": fixed({"box": [1, 40, 60]}, [5.5, 0, 0])})
    points = sweep(subscriber("rig/lidar"))
    rays = [(a, e) for a in np.linspace(1, -1, 21) for e in lidar["elevations"]]
    hits = [(5, 5 * np.tan(a), 5 * np.tan(e) / np.cos(a)) for a, e in rays]
    expected = np.array([hit for hit in hits if np.linalg.norm(hit) < 8])
    assert points["xyz"] == pytest.approx(expected, abs=MILLIMETRE)


def test_intensity_is_brightness_times_the_cosine_of_incidence(rig, subscriber):
    rig(VLP16, {"wall": fixed({"box": [1, 40, 60]}, [5.5, 0, 0], color=[0.5, 0.5, 0.5])})
    points = sweep(subscriber("rig/lidar"))
    assert points["intensity"] == pytest.approx(
        50 * 5 / np.linalg.norm(points["xyz"], axis=1), 1e-3
    )


def test_noise_has_its_deviation_and_follows_the_seed(rig, subscriber):
    rig(
        {"lidar": VLP16["lidar"] | {"noise": 0.03}},
        {},
        {"position": [0, 0, 2]},
        ground=True,
        seed=1,
    )
    client = subscriber("rig/lidar")
    first, second = sweep(client), sweep(client)
    error = np.linalg.norm(first["xyz"], axis=1) + 2 / np.sin(np.radians(-15 + 2.0 * first["ring"]))
    assert (error.mean(), error.std()) == pytest.approx((0, 0.03), abs=0.001)
    assert first.tobytes() != second.tobytes()
    for seed in (2, 1):
        client("reset", seed)
        assert (sweep(client).tobytes() == first.tobytes()) == (seed == 1)


def test_a_renderer_that_lags_a_reset_behind_uses_the_sweeps_own_seed(yoke, rig, subscriber):
    noisy = {"lidar": VLP16["lidar"] | {"noise": 0.03, "rate": 100}}
    rig(noisy, mount={"position": [0, 0, 2]}, ground=True, seed=1)
    client = subscriber("rig/lidar")
    client("step", 10)
    prompt = client.take().bytes
    watcher = subscriber("rig/lidar", role="observer", every=True)
    (renderer,) = (p["pid"] for p in yoke.dump()["participants"] if p["name"] == "optics")
    with yoke.stopped(renderer):
        client("reset", 1)
        client("step", 10)
        client("reset", 2)
    assert watcher.take(how="next").bytes == prompt


def test_a_sweep_is_complete_a_period_after_its_stamp(rig, subscriber):
    rig(VLP16)
    client = subscriber("rig/lidar")
    client("step", 99)
    client.take(expect=NOT_FOUND)
    for steps, stamp in (1, 0), (99, 0), (1, 100):
        client("step", steps)
        assert client.take().stamp == stamp


def test_a_sweep_goes_on_while_an_object_comes_and_another_goes(rig, subscriber):
    wall = {"shape": {"box": [1, 40, 60]}, "position": [10.5, 0, 0], "twist": [15, 0, 0, 0, 0, 0]}
    rig(VLP16, {"gone": fixed({"sphere": 1}, [0, 0, 50]), "wall": wall})
    client = subscriber("rig/lidar")
    client("step", 50)
    client("create", "gone")
    client("create", "ball", '{"shape":{"sphere":1},"position":[-5,0,0]}')
    client("step", 50)
    points = client.take().points
    ahead, behind = points[points["xyz"][:, 0] > 0], points[points["xyz"][:, 0] < 0]
    assert len(ahead) > 1000 and len(behind) > 100
    assert ahead["xyz"][:, 0] == pytest.approx(10 + 15 * ahead["time"], abs=MILLIMETRE)
    assert np.linalg.norm(behind["xyz"] - [-5, 0, 0], axis=1) == pytest.approx(1, abs=MILLIMETRE)
