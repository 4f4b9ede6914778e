"""Past each limit of the model readers, the refusal names it and comes within 1 GB and 5 s."""

import os
import struct

import pytest

from caps import capped
from harness import YOKE
from model_files import OBJ, png
from robots import joint, link


def many(pattern, count):
    """Each # is the count so far."""
    return "".join(pattern.replace("#", str(index)) for index in range(count))


def robot(body):
    return f"<robot>{body}</robot>"


def model(body):
    return f'<sdf version="1.11"><model name="m">{body}</model></sdf>'


def world(body):
    return f'<sdf version="1.11"><world name="w">{body}</world></sdf>'


def shaped(geometry, count=1):
    shapes = many(f'<collision name="c#"><geometry>{geometry}</geometry></collision>', count)
    return model(f'<static>1</static><link name="a">{shapes}</link>')


def body(name, position, geometry):
    shape = f'<collision name="c"><geometry>{geometry}</geometry></collision>'
    return (
        f'<model name="{name}"><pose>{position} 0 0 0</pose><link name="a">{shape}</link></model>'
    )


def include(index):
    return f"<include><uri>{index}</uri><name>m#</name></include>"


def mjcf(body, rest=""):
    return f"<mujoco>{rest}<worldbody>{body}</worldbody></mujoco>"


def attaching(index, copies):
    asset = f'<asset><model name="m" file="{index}.xml"/></asset>'
    return mjcf(many('<attach model="m" prefix="p#"/>', copies), asset)


def sparse(yoke, name, size, start=b""):
    os.truncate(yoke.write(name, start), size)
    return name


def files(yoke, contents, suffix=""):
    """Writes the files 1, 2 and so on, and returns the first content."""
    for index, content in enumerate(contents[1:], 1):
        yoke.write(f"{index}{suffix}", content)
    return contents[0]


def mesh(name, scale="1 1 1"):
    return f"<mesh><uri>{name}</uri><scale>{scale}</scale></mesh>"


def heightmap(yoke, side):
    return f"<heightmap><uri>{yoke.write('h.png', png(side))}</uri><size>9 9 1#</size></heightmap>"


BALL = '<geom size="1"/>'
STL_HEADER = bytes(80) + struct.pack("<I", 5_000_001)

# What the message must hold, and what makes the file.
CASES = {
    "file size": ("the limit is 32 MiB", lambda y: world(include(sparse(y, "1", 1 << 33)))),
    "nesting": ("too deeply; the limit is 250", lambda _: robot("<a>" * 1_000_000)),
    "elements": ("the limit is 500000", lambda _: robot("<a/>" * 8_000_000)),
    "attributes": ("the limit is 1000", lambda _: "<robot " + many('a#="" ', 99_000) + "/>"),
    "entities": (
        "the limit is 1048576 bytes",
        lambda _: f'<!DOCTYPE r [<!ENTITY e "{"x" * 250}">]>' + robot("&e;" * 1_000_000),
    ),
    "links": ("the limit is 4096", lambda _: robot(many(link("l#"), 40_000))),
    "chain": (
        "from the root; the limit is 512",
        lambda _: robot(
            many(link("l#"), 4096)
            + "".join(joint(f"j{i}", "fixed", f"l{i}", f"l{i + 1}") for i in range(4095))
        ),
    ),
    "joints": (
        "the limit is 8192",
        lambda _: model(
            '<link name="a"/><link name="b"/>'
            + many('<joint name="j#" type="ball"><parent>a</parent><child>b</child></joint>', 9000)
        ),
    ),
    "shapes": ("the limit is 32768", lambda _: shaped("<box/>", 40_000)),
    "models": (
        "a scene holds at most 10000",
        lambda _: world(many('<model name="m#"><link name="a"/></model>', 10_001)),
    ),
    "frames": (
        "over 1000",
        lambda _: model(
            '<link name="a"><pose relative_to="f0"/></link><frame name="f9000"/>'
            + "".join(f'<frame name="f{i}" attached_to="f{i + 1}"/>' for i in range(9000))
        ),
    ),
    "include cycle": (
        "includes itself",
        lambda y: files(y, [model(include(i)) for i in (1, 2, 1)]),
    ),
    "include depth": (
        "too deeply; the limit is 32",
        lambda y: files(y, [model(include(i + 1)) for i in range(40)]),
    ),
    "include fan-out": (
        "the limit is 100000",
        lambda y: files(y, [*(model(many(include(i + 1), 10)) for i in range(12)), model("")]),
    ),
    "included elements": (
        "the limit is 5000000 elements",
        lambda y: files(y, [world(many(include(1), 1000)), shaped("<box/>", 10_000)]),
    ),
    "included shapes": (
        "the limit is 500000 in all",
        lambda y: files(y, [world(many(include(1), 100)), shaped("<box/>", 10_000)]),
    ),
    "mesh size": ("the limit is 256 MiB", lambda y: shaped(mesh(sparse(y, "m.stl", 1 << 33)))),
    "binary triangles": (
        "the limit is 5000000 triangles",
        lambda y: shaped(mesh(sparse(y, "m.stl", 84 + 50 * 5_000_001, STL_HEADER))),
    ),
    "text triangles": (
        "the limit is 5000000 triangles",
        lambda y: shaped(mesh(y.write("m.obj", OBJ + "f 1 2 3\n" * 5_000_000))),
    ),
    "triangles in all": (
        "the limit is 20000000 triangles in all",
        lambda y: shaped(heightmap(y, 1025), 20),
    ),
    "heightmap side": ("2 to 2049 pixels", lambda y: shaped(heightmap(y, 2050))),
    "image size": (
        "the limit is 64 MiB",
        lambda y: shaped(f"<heightmap><uri>{sparse(y, 'h.png', 1 << 33)}</uri></heightmap>"),
    ),
    "polyline": (
        "the limit is 1000",
        lambda _: shaped(f"<polyline>{many('<point># 0</point>', 9000)}</polyline>"),
    ),
    "freedoms": (
        "30000 on MuJoCo",
        lambda _: world(many('<model name="m#"><link name="a"/></model>', 5001)),
    ),
    "replicate": (
        "the limit is 50000 elements",
        lambda _: mjcf('<replicate count="10">' * 9 + BALL + "</replicate>" * 9),
    ),
    "replicated include": (
        "the limit is 50000 elements",
        lambda y: files(
            y,
            [
                mjcf('<replicate count="1000"><include file="1.xml"/></replicate>'),
                f"<mujoco>{BALL * 1000}</mujoco>",
            ],
            ".xml",
        ),
    ),
    "replicated bodies": (
        "the limit is 30000 degrees of freedom",
        lambda _: mjcf(f'<replicate count="6000"><body><freejoint/>{BALL}</body></replicate>'),
    ),
    "flexcomp": ("<flexcomp> expands", lambda _: mjcf('<flexcomp name="f" count="900 900 900"/>')),
    "composite": (
        "<composite> expands",
        lambda _: mjcf('<composite type="cable" count="9000000 1 1"/>'),
    ),
    "attach fan-out": (
        "the limit is 50000 elements",
        lambda y: files(y, [*(attaching(i + 1, 10) for i in range(12)), mjcf(BALL)], ".xml"),
    ),
    "attach cycle": ("includes itself", lambda y: files(y, [attaching(1, 1)] * 2, ".xml")),
    "memory": ("memory is '1T'; the limit", lambda _: mjcf("", '<size memory="1T"/>')),
    "keys": ("nkey is '99999999'; the limit", lambda _: mjcf("", '<size nkey="99999999"/>')),
    "height field": (
        "the limit is 4097",
        lambda _: mjcf("", '<asset><hfield name="h" nrow="30000" ncol="30000"/></asset>'),
    ),
    "pixels": (
        "the limit is 134217728 pixels",
        lambda _: mjcf("", '<asset><texture name="t" builtin="flat" width="9000"/></asset>'),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_file_past_a_limit_is_refused_quickly(yoke, case):
    message, make = CASES[case]
    done = capped(yoke, YOKE, "check", yoke.write("model", make(yoke)))
    assert message in done.stderr.splitlines()[-1]


LARGE = {
    "boxes": lambda _: world(many(body("m#", "# 0 9", "<box><size>.5 .5 .5</size></box>"), 2000)),
    "shapes": lambda _: shaped("<box/>", 30_000),
    "heightmap": lambda y: shaped(heightmap(y, 2049)),
}


@pytest.mark.parametrize("case", LARGE)
def test_a_large_world_below_the_limits_runs_within_the_same_caps(yoke, engine, case):
    file = yoke.write("model", LARGE[case](yoke))
    assert (
        "stable at step 1"
        in capped(yoke, *yoke.command("check", file, "--steps", 1), status=0).stdout
    )


def test_a_rope_of_nested_mjcf_bodies_loads(yoke):
    rope = f'<body pos="3 0 0"><joint/>{BALL}' * 240 + "</body>" * 240
    yoke("check", yoke.write("rope.xml", mjcf(rope)))


def test_a_thousand_boxes_in_one_place_are_a_quick_fault(yoke, engine):
    file = yoke.write("model", world(many(body("m#", "0 0 0", "<box/>"), 1000)))
    errors = capped(yoke, *yoke.command("check", file, "--steps", 1), status=1).stderr
    assert "too many shapes overlap" in errors


def test_a_huge_shape_does_not_stall_the_search_for_contacts(yoke):
    rod = "<capsule><radius>1</radius><length>9e15</length></capsule>"
    file = yoke.write("model", world(body("a", "0 0 0", rod) + body("b", "0 0 0", "<cylinder/>")))
    capped(yoke, YOKE, "check", file, "--engine", "ode", "--steps", 1, status=0)
