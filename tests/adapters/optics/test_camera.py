"""Images against geometry, and `yoke snap`."""

import numpy as np
import pytest
from PIL import Image

from harness import FIXTURES

WIDTH, HEIGHT, FOV = 321, 242, 1.2
FOCAL = WIDTH / 2 / np.tan(FOV / 2)
CAMERA = {"type": "camera", "width": WIDTH, "height": HEIGHT, "fov": FOV, "rate": 100}
WALL = {"shape": {"box": [1, 4, 4]}, "base": "fixed", "position": [5.5, 0, 0], "color": [1, 1, 1]}


def pixel_of(point):
    """Of a point in the camera's frame, as row and column."""
    x, y, z = point
    return (HEIGHT - 1) / 2 - FOCAL * z / x, (WIDTH - 1) / 2 - FOCAL * y / x


def at(image, *point):
    row, column = pixel_of(point)
    return image[round(row), round(column)].astype(float)


@pytest.mark.parametrize("gimbal", [False, True])
def test_a_marker_lands_within_a_pixel_of_its_projection(rig, subscriber, rotation, gimbal):
    body, mount, aim, offset = [0.5, -0.3, 2], [0.2, 0.1, -0.4], [-0.6, 0.7, 1], [0.3, 0.1, -0.2]
    turn = rotation(*aim) if gimbal else rotation(*body) @ rotation(*mount)
    seen = np.array([8, 2.5, -1.7])
    place = [1, 2, 3] + rotation(*body) @ offset + turn @ seen
    marker = {"shape": {"sphere": 0.15}, "position": list(place), "color": [1, 0, 0]}
    camera = CAMERA | {"position": offset, "rpy": mount, "gimbal": gimbal}
    rig({"camera": camera}, {"marker": marker}, {"position": [1, 2, 3], "rpy": body})
    client = subscriber("rig/camera")
    if gimbal:
        client("set", "rig/camera", *aim)
    client("step", 10)
    image = client.take()
    red = image.rgb[..., 0] > 2.0 * image.rgb[..., 2]
    assert np.argwhere(red).mean(axis=0) == pytest.approx(pixel_of(seen), abs=0.3)
    assert (red == np.isfinite(image.depth)).all()


def test_depth_is_along_the_axis_and_infinite_out_of_range(rig, subscriber):
    far = WALL | {"shape": {"box": [1, 90, 90]}, "position": [20, 0, 0]}
    rig({"camera": CAMERA | {"range": [0.1, 15]}}, {"wall": WALL, "far": far})
    depth = subscriber("rig/camera").take().depth
    rows, columns = np.indices(depth.shape)
    inside = np.maximum(abs(rows - (HEIGHT - 1) / 2), abs(columns - (WIDTH - 1) / 2)) < FOCAL * 0.4
    assert depth == pytest.approx(np.where(inside, 5, np.inf), abs=1e-4)


@pytest.mark.parametrize("name", ["quarters.png", "quarters.jpg"])
def test_a_texture_is_upright_and_unmirrored(yoke, rig, subscriber, name):
    quarters = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (0, 0, 0)]], "u1")
    Image.fromarray(quarters.repeat(25, 0).repeat(35, 1)).save(yoke.folder / name)
    rig({"camera": CAMERA}, {"wall": WALL | {"texture": name}})
    rgb = subscriber("rig/camera").take().rgb
    seen = np.array([[at(rgb, 5, y, z) for y in (1, -1)] for z in (1, -1)])
    assert ((seen > 100) == (quarters > 100)).all()


def test_a_texture_finer_than_the_pixels_is_averaged(yoke, rig, subscriber):
    checks = (np.indices((64, 64)).sum(axis=0) % 2 * 255).astype("u1")
    Image.fromarray(checks).save(yoke.folder / "checks.png")
    rig({"camera": CAMERA}, {"wall": WALL | {"texture": "checks.png", "texture_size": 0.3}})
    patch = subscriber("rig/camera").take().rgb[100:140, 140:180, 1]
    assert np.ptp(patch) <= 3 and 80 < patch.mean() < 130


def test_a_damaged_texture_is_a_warning(yoke, rig):
    Image.effect_noise((64, 64), 50).save(yoke.folder / "cut.png")
    yoke.write("cut.png", (yoke.folder / "cut.png").read_bytes()[:500])
    rig({"camera": CAMERA}, {"wall": WALL | {"texture": "cut.png"}})
    assert "a texture of 'wall' is left out" in yoke("snap").stderr


@pytest.mark.parametrize("base", ["fixed", "free"])
def test_a_shadow_falls_away_from_the_sun(rig, subscriber, base):
    ball = {"shape": {"sphere": 0.5}, "base": base, "position": [0, 0, 2]}
    mount = {"position": [0, 0, 10], "rpy": [0, np.pi / 2, 0]}
    rig({"camera": CAMERA}, {"ball": ball}, mount, ground={"color": [0.6, 0.6, 0.6]})
    rgb = subscriber("rig/camera").take().rgb
    assert at(rgb, 10, 1.6, 1.2)[0] < 0.7 * at(rgb, 10, -1.6, -1.2)[0]


@pytest.mark.parametrize(("sides", "smooth"), [(8, False), (12, True)])
def test_only_edges_under_the_crease_angle_are_smoothed(yoke, rig, subscriber, sides, smooth):
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    lines = [f"v {np.cos(a)} {np.sin(a)} {z}" for a in angles for z in (-1, 1)]
    for i in range(0, 2 * sides, 2):
        lines.append("f " + " ".join(str((i + k) % (2 * sides) + 1) for k in (0, 2, 3, 1)))
    yoke.write("prism.obj", "\n".join(lines) + "\n")
    rig(
        {"camera": CAMERA},
        {"prism": WALL | {"shape": {"mesh": "prism.obj"}, "position": [3, 0, 0]}},
    )
    row = subscriber("rig/camera").take().rgb[HEIGHT // 2, 100:220, 0].astype(int)
    assert (abs(np.diff(row)).max() < 8) == smooth


def test_objects_are_seen_once_added_and_no_longer_once_removed(rig, subscriber):
    rig({"camera": CAMERA})
    client = subscriber("rig/camera")
    for text, depth in (['{"shape":{"sphere":1},"position":[4,0,0]}'], 3), ([], np.inf):
        client("create", "ball", *text)
        client("step", 10)
        assert client.take().depth.min() == pytest.approx(depth, abs=1e-3)


def test_the_town_gives_the_same_bits_on_any_number_of_threads(yoke, subscriber):
    text = (
        (FIXTURES / "uav.yaml")
        .read_text()
        .split("adapters:")[0]
        .replace("uav/", f"{FIXTURES}/uav/")
    )
    runs = []
    for threads in (1, 3):
        scene = yoke.write("uav.yaml", f"{text}adapters: {{optics: {{threads: {threads}}}}}\n")
        process = yoke.start(scene, "--mode", "lockstep")
        client = subscriber("uav/camera", "uav/velodyne")
        client("set", "uav", 300, -300, 300, 300, 0.2, -0.2, 0.1, 0.1, 500, 9, 3, 12, 1, 0, 0, 0, 1)
        client("step", 200)
        image, cloud = client.take(0), client.take(1)
        runs.append((image.bytes, cloud.bytes))
        yoke("ctl", "stop")
        assert process.wait(20) == 0
    assert runs[0] == runs[1]
    assert len(cloud.points) > 5000
    # A corner is where the smaller eigenvalue of a patch's gradients is large (Shi and Tomasi).
    gradients = np.stack(np.gradient(image.rgb.mean(axis=2)), -1).reshape(60, 8, 80, 8, 2)
    moments = np.einsum("aybxi,aybxj->abij", gradients, gradients) / 64
    assert (np.linalg.eigvalsh(moments)[..., 0] > 25).sum() > 300


def test_snap_saves_what_the_camera_sees(yoke, rig, subscriber):
    rig({"camera": CAMERA}, {"wall": WALL})
    image = subscriber("rig/camera").take()
    yoke("snap", "--depth", "depth.png")
    assert (np.array(Image.open(yoke.folder / "snap.png")) == image.rgb).all()
    depth = np.array(Image.open(yoke.folder / "depth.png"))
    assert (depth == np.where(np.isfinite(image.depth), 5000, 0)).all()


def test_snap_looks_from_anywhere_and_needs_no_camera(yoke):
    yoke.start({"objects": {"wall": WALL | {"color": [1, 0, 0]}}})
    flags = [
        "--from",
        "5.5,-9,0",
        "--at",
        "5.5,0,0",
        "--width",
        101,
        "--height",
        51,
        "--samples",
        2,
    ]
    yoke("snap", "side.jpg", *flags, "--depth", "depth.png")
    side = Image.open(yoke.folder / "side.jpg")
    assert (side.format, side.size) == ("JPEG", (101, 51))
    assert Image.open(yoke.folder / "depth.png").getpixel((50, 25)) == 7000
    yoke("snap")
    red = np.array(Image.open(yoke.folder / "snap.png"))[..., 2] < 60
    assert red[360, 640] and not red[[0, -1]].any() and not red[:, [0, -1]].any()


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--camera", "rig/camra"], 2, "did you mean 'rig/camera'?"),
        (["--from", "1,2"], 2, "expected X,Y,Z"),
        (["--camera", "rig/camera", "--at", "1,2,3"], 2, "has its own pose"),
        (["--width", "1e15"], 2, "too large"),
        (["--samples", "0"], 2, "expected 1 to 4"),
        (["--fov", "90"], 2, "radians"),
        (["missing/snap.png"], 2, "no such folder"),
    ],
)
def test_snap_says_what_is_wrong(yoke, rig, flags, status, message):
    rig({"camera": CAMERA})
    assert message in yoke("snap", *flags, status=status).stderr
