"""Files as people save them mean what clean ones do, or are refused with the cause."""

import re
import unicodedata
from itertools import product

import pytest

from harness import values
from model_files import DAE, OBJ, STL

# One link of 1.5 kg, 0.25 m along x from a hinge about y, which carries a mesh.
MODELS = {
    "urdf": """<?xml version="1.0"?>
<!-- Größe -->
<robot name="r">
 <link name="base"/>
 <link name="bras été">
  <inertial><origin xyz="0.25 0 0"/><mass value="1.5"/>
   <inertia ixx="0.001" iyy="0.001" izz="0.001"/></inertial>
  <collision><geometry><mesh filename="pièces 1/t.obj"/></geometry></collision>
 </link>
 <joint name="coudé 1" type="continuous">
  <parent link="base"/><child link="bras été"/><origin xyz="0 0 2"/><axis xyz="0 1 0"/>
 </joint>
 <gazebo><selfCollide>true</selfCollide></gazebo>
</robot>
""",
    "sdf": """<?xml version="1.0"?>
<!-- Größe -->
<sdf version="1.11"><model name="r">
 <link name="bras été">
  <pose>0 0 2 0 0 0</pose><gravity>true</gravity>
  <inertial><pose>0.25 0 0 0 0 0</pose><mass>1.5</mass>
   <inertia><ixx>0.001</ixx><iyy>0.001</iyy><izz>0.001</izz></inertia></inertial>
  <collision name="c"><geometry><mesh><uri>pièces 1/t.obj</uri></mesh></geometry></collision>
 </link>
 <joint name="coudé 1" type="continuous">
  <parent>world</parent><child>bras été</child><axis><xyz>0 1 0</xyz></axis>
 </joint>
</model></sdf>
""",
    "xml": """<?xml version="1.0"?>
<!-- Größe -->
<mujoco model="r">
 <compiler autolimits="true"/>
 <asset><mesh name="t" file="pièces 1/t.obj"/></asset>
 <worldbody><body name="bras été" pos="0 0 2">
  <inertial pos="0.25 0 0" mass="1.5" diaginertia="0.001 0.001 0.001"/>
  <joint name="coudé 1" axis="0 1 0"/><geom type="mesh" mesh="t"/>
 </body></worldbody>
</mujoco>
""",
}
MESHES = {"obj": "# Größe\n" + OBJ, "stl": STL, "dae": DAE}
MESHES = {kind: text.replace("part", "pièce") for kind, text in MESHES.items()}
FRACTION = r"(?<!version=\")(?<![\d.])(\d)\.(\d+)(?![\d.])"


def declared(text, encoding):
    return text.replace('"1.0"?>', f'"1.0" encoding="{encoding}"?>')


SAVINGS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last line end": lambda text: text.rstrip(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: declared(text, "UTF-16").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "latin-1": lambda text: declared(text, "ISO-8859-1").encode("latin-1"),
    "tabs": lambda text: re.sub(r"(?m)^ +| (?=[\d.]+[\s\"<])(?!1\")", "\t", text),
    "exponents": lambda text: re.sub(FRACTION, lambda x: f"{float(x[0]):.3E}", text),
    "bare points": lambda text: re.sub(r"(?<!\d)0\.(?=\d)", ".", text),
    "plus signs": lambda text: re.sub(FRACTION, r"+\1.\2", text),
}


def with_commas(text):
    return re.sub(FRACTION, r"\1,\2", text)


def saved(yoke, kind, content):
    yoke.write("mes modèles/pièces 1/t.obj", OBJ)
    return yoke.write(f"mes modèles/bras été.{kind}", content)


def check_model(yoke, file):
    state = yoke.check({"objects": {"r": {"model": str(file)}}}, steps=1)
    assert state["signals"]["r/joints/velocity"]["labels"] == ["coudé 1"]
    assert "bras été" in state["objects"]["r"]["links"]
    acceleration = 1.5 * 9.81 * 0.25 / (0.001 + 1.5 * 0.25**2)
    assert values(state, "r/joints/velocity") == pytest.approx([acceleration / 1000])


NOT_UTF8 = ("utf-16", "utf-16 big-endian", "latin-1")


@pytest.mark.parametrize(
    ("kind", "saving"),
    [x for x in product(MODELS, SAVINGS) if x[0] != "xml" or x[1] not in NOT_UTF8],
)
def test_a_model_means_the_same_however_it_is_saved(yoke, kind, saving):
    check_model(yoke, saved(yoke, kind, SAVINGS[saving](MODELS[kind])))


@pytest.mark.parametrize("kind", ("urdf", "sdf"))
def test_true_may_have_a_capital_and_a_uri_escapes_and_backslashes(yoke, kind):
    text = MODELS[kind].replace("true", "True").replace("pièces 1/", "file://pi%C3%A8ces%201\\")
    check_model(yoke, saved(yoke, kind, text))


@pytest.mark.parametrize("saving", NOT_UTF8)
def test_mjcf_and_what_it_includes_must_be_utf8(yoke, saving):
    own = saved(yoke, "xml", SAVINGS[saving](MODELS["xml"]))
    top = '<mujoco model="r"><include file="./bras été.xml"/></mujoco>'
    for file in own, yoke.write("mes modèles/top.xml", top):
        errors = yoke("check", file, status=2).stderr
        assert re.search(r"été.xml:\d: .*save the file as UTF-8", errors), errors


MISTAKES = {
    "undeclared latin-1": (lambda text: text.encode("latin-1"), r":\d+: .*save the file as UTF-8"),
    "decimal comma": (lambda text: text.replace("1.5", "1,5"), r":[67]: .*decimal point"),
    "decimal commas": (lambda text: text.replace("0.25", "0,25"), r":[67]: .*decimal point"),
    "yes": (lambda text: text.replace("true", "yes"), r":\d+: .*'yes'"),
    "attribute twice": (
        lambda text: text.replace('name="coudé 1"', 'name="coudé 1" name="b"'),
        r":\d+: .*Attribute name redefined",
    ),
    "joint twice": (
        lambda text: re.sub(r"(?s)<joint.*</joint>|<joint[^>]*/>", r"\g<0>\g<0>", text),
        r"(already a joint|repeated name) 'coudé 1'",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
@pytest.mark.parametrize("kind", MODELS)
def test_what_could_be_misread_is_refused_with_the_cause(yoke, kind, mistake):
    change, message = MISTAKES[mistake]
    errors = yoke("check", saved(yoke, kind, change(MODELS[kind])), status=2).stderr
    assert re.search(message, errors), errors


@pytest.mark.parametrize("kind", MODELS)
def test_an_element_that_is_given_twice_is_named(yoke, kind):
    text = re.sub(r"(?s)<inertial>.*</inertial>|<inertial [^>]*>", r"\g<0>\g<0>", MODELS[kind])
    errors = yoke("check", saved(yoke, kind, text), status=2 if kind == "xml" else 0).stderr
    assert re.search(r"another <inertial>; using the first|'inertial' found 2 times", errors), (
        errors
    )


@pytest.mark.parametrize("kind", ("urdf", "sdf"))
def test_accents_that_are_composed_otherwise_on_disk_are_named(yoke, kind):
    file = saved(yoke, kind, unicodedata.normalize("NFD", MODELS[kind]))
    assert "did you mean 'pièces 1'? Only one" in yoke("check", file, status=2).stderr


@pytest.mark.parametrize(
    ("pose", "said"),
    [
        ('<pose degree="true">0 0 1 0 0 90</pose>', "did you mean 'degrees'?"),
        ('<pose relative-to="f"/>', "did you mean 'relative_to'?"),
        ('<pose xyz="1 2 3"/>', "xyz in <pose> is not simulated"),
    ],
)
def test_a_slip_in_the_attributes_of_a_pose_gets_a_warning(yoke, pose, said):
    text = f'<sdf version="1.9"><model name="m"><link name="l">{pose}</link></model></sdf>'
    assert said in yoke("check", yoke.write("m.sdf", text)).stderr


def mesh_user(yoke, kind, content):
    """The mesh as a solid as dense as water, in a scene or, for "mjcf", read by MuJoCo."""
    if kind != "mjcf":
        yoke.write(f"ma pièce.{kind}", content)
        return yoke.scene({"objects": {"r": {"shape": {"mesh": f"ma pièce.{kind}"}}}})
    yoke.write("t.obj", content)
    body = '<worldbody><body><freejoint/><geom type="mesh" mesh="t"/></body></worldbody>'
    return yoke.write(
        "r.xml", f'<mujoco model="r"><asset><mesh file="t.obj"/></asset>{body}</mujoco>'
    )


def check_mesh(yoke, kind, content):
    mass = yoke.check(mesh_user(yoke, kind, content))["objects"]["r"]["mass"]
    assert mass == pytest.approx(1000 * 0.5 * 0.25 * 0.125 / 6)


def replacing(old, new):
    return lambda text: text.replace(old, new, 1)


def with_vertex(vertex):
    return lambda text: text.replace("0.5 0 0", vertex, 1).replace("1.0 0 0", vertex)


EVERY_MESH = (*MESHES, "mjcf")
OBJ_USERS = ("obj", "mjcf")

# Each form: the change, the kinds of mesh that it applies to, and for those that are refused, why.
MESH_FORMS = {name: (change, EVERY_MESH, {}) for name, change in SAVINGS.items()}
for name in "utf-16", "utf-16 big-endian":
    MESH_FORMS[name] = (
        SAVINGS[name],
        EVERY_MESH,
        dict.fromkeys(EVERY_MESH, "save the file as UTF-8"),
    )
for vertex in "0.5, 0, 0", "1,0,0", "1,000.5 0 0":
    MESH_FORMS[vertex] = with_vertex(vertex), EVERY_MESH, dict.fromkeys(EVERY_MESH, "stray comma")
for vertex in "-1.#IND00 0 0", "3x7 0 0", "0.5-1 0 0", "5.0D-1 0 0", "0.5 \u22120 0":
    kinds = (*OBJ_USERS, "stl")
    MESH_FORMS[vertex] = with_vertex(vertex), kinds, dict.fromkeys(kinds, "junk in a number")
MESH_FORMS |= {
    "bare points": (SAVINGS["bare points"], EVERY_MESH, {"obj": "write 0.5, not .5"}),
    "bare texture point": (replacing("\nf ", "\nvt .5 .5\nf "), OBJ_USERS, {"obj": "not .5"}),
    "decimal commas": (with_commas, EVERY_MESH, {"mjcf": "with a decimal point"}),
    "bom before a vertex": (
        lambda text: "\ufeff" + text[text.index("v 0") :],
        OBJ_USERS,
        dict.fromkeys(OBJ_USERS, "byte-order mark"),
    ),
    "indented face": (replacing("\nf ", "\n  f "), OBJ_USERS, {"obj": "remove the indent"}),
    "indented vertex": (replacing("\nv ", "\n\tv "), OBJ_USERS, {"obj": "remove the indent"}),
    "indented comment": (replacing("\nf ", "\n  # faces\nf "), OBJ_USERS, {}),
    "comment after a vertex": (with_vertex("0.5 0 0 # 1 2"), OBJ_USERS, {"obj": "a comment after"}),
    "comment after a face": (
        replacing("f 2 3 4", "f 2 3 4 # last"),
        OBJ_USERS,
        dict.fromkeys(OBJ_USERS, "a comment after"),
    ),
    "backslash": (replacing("\nf ", "\n# C:\\parts\\\nf "), OBJ_USERS, {"obj": "in a backslash"}),
    "continued vertex": (with_vertex("0.5 \\\n0 0"), OBJ_USERS, {"mjcf": "junk"}),
    "coloured vertex": (with_vertex("0.5 0 0 1 1 1"), OBJ_USERS, {}),
    "seven numbers": (with_vertex("0.5 0 0 1 1 1 1"), OBJ_USERS, {"obj": "is not 'x y z'"}),
    "two numbers": (with_vertex("0.5 0"), OBJ_USERS, dict.fromkeys(OBJ_USERS, "is not 'x y z'")),
    "capital face": (replacing("\nf ", "\nF "), OBJ_USERS, dict.fromkeys(OBJ_USERS, "capitals")),
    "capital facet": (replacing("facet", "FACET"), ("stl",), {"stl": "capitals"}),
}


@pytest.mark.parametrize(
    ("form", "kind"), [(form, kind) for form, row in MESH_FORMS.items() for kind in row[1]]
)
def test_a_mesh_is_read_right_or_refused_with_its_line_and_cause(yoke, form, kind):
    change, _, causes = MESH_FORMS[form]
    content = change(MESHES.get(kind, MESHES["obj"]))
    if kind not in causes:
        check_mesh(yoke, kind, content)
        return
    errors = yoke("check", mesh_user(yoke, kind, content), status=2).stderr
    assert re.search(rf"\.(obj|stl|dae):\d+: .*{causes[kind]}", errors), errors


def test_a_material_file_in_utf16_is_named(yoke):
    yoke.write("t.mtl", "newmtl a\nKd 1 0 0\n".encode("utf-16"))
    file = mesh_user(yoke, "obj", "mtllib t.mtl\n" + OBJ)
    assert "t.mtl:1: this is UTF-16" in yoke("check", file, status=2).stderr
