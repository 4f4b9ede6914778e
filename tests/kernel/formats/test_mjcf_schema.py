"""All of MuJoCo's schema is simulated, is shown, changes no signal, or gets a warning."""

import re

import mujoco

# MuJoCo compiles and steps these itself, and test_mjcf.py compares the result bit for bit.
# test_mjcf_sensors.py does so for each child of <sensor>.
SIMULATED = """mujoco compiler lengthrange option flag size statistic default extension plugin
    instance config asset mesh hfield model (world)body inertial joint freejoint geom attach
    deformable contact edge elasticity pin pair exclude tendon spatial pulley fixed equality connect
    weld flexstrain actuator general motor position velocity intvelocity orientation pid damper
    cylinder muscle adhesion dcmotor sensor"""
SHOWN = "site camera texture material layer keyframe key"
CHANGE_NO_SIGNAL = """visual global quality headlight map scale rgba light custom numeric text tuple
    element"""
WARNED_OF = "flex flexcomp skin bone"

# Of the elements that Yoke interprets itself: the attributes that it takes, and those it need not.
PLACED = "name class pos quat axisangle euler xyaxes zaxis"
ATTRIBUTES = {
    "site": (f"{PLACED} fromto type size mesh", "group material rgba user"),
    "camera": (
        f"{PLACED} mode target resolution fovy focal focalpixel principal principalpixel sensorsize"
        " distortion output projection",
        "ipd user",
    ),
    "material": (
        "name class rgba texture texrepeat texuniform",
        "emission metallic reflectance roughness shininess specular",
    ),
    "key": ("name time qpos qvel act ctrl mpos mquat plastic", ""),
}


def test_every_element_and_attribute_of_the_schema_is_accounted_for():
    schema = mujoco.mj_printSchema(False, False)
    schema = re.sub(r"(?ms)(^ {3}sensor \(.\)).*?(?=^ {3}\w)", "\\1\n", schema)
    _, *parts = re.split(r"(?m)^ *(\S+) \([!?*R]\)", schema)
    attributes = {}
    for element, words in zip(parts[::2], parts[1::2], strict=True):
        attributes.setdefault(element, set()).update(words.split())
    assert set(attributes) == set(f"{SIMULATED} {SHOWN} {CHANGE_NO_SIGNAL} {WARNED_OF}".split())
    attributes["site"] -= {"site", "capstan"}  # of a tendon's <site>
    for element, (taken, needless) in ATTRIBUTES.items():
        assert attributes[element] == set(f"{taken} {needless}".split())


OMITS = """<mujoco><worldbody><light/><body name="b"><joint name="j"/><geom size="1"/>
<include file="cameras.xml"/></body>
<flexcomp name="rope" count="2 1 1" dim="1" spacing="1 1 1"><edge equality="true"/></flexcomp>
</worldbody><deformable><skin vertex="0 0 0 1 0 0 0 1 0" face="0 1 2">
<bone body="b" bindpos="0 0 0" bindquat="1 0 0 0" vertid="0 1 2" vertweight="1 1 1"/></skin>
</deformable><actuator><general joint="j" gaintype="user"/></actuator>
<sensor><user dim="1"/><jointpos joint="j" noise="0"/>
<jointpos joint="j" noise="0.1"/>
<jointvel joint="j" noise="0.2"/></sensor><custom><text name="a" data="b"/></custom></mujoco>"""
CAMERAS = """<mujoco><camera name="plain" output="rgb depth" distortion="0.1 0 0 0 0.1"/>
<camera projection="orthographic"/>
<camera projection="orthographic"/><camera projection="fisheye"/>
<camera name="odd" output="normal distance" distortion="0 0 0 0 0 0.1"/></mujoco>"""


def test_each_kind_of_omission_gets_one_line_with_its_count_and_first_place(yoke):
    yoke.write("cameras.xml", CAMERAS)
    lines = yoke("check", yoke.write("omits.xml", OMITS)).stderr.splitlines()
    expected = [
        r"cameras.xml:2: .*orthographic.*first of 2",
        r"cameras.xml:3: .*fisheye",
        r"cameras.xml:4: .*distortion",
        r"cameras.xml:4: .*distances",
        r"cameras.xml:4: .*normals",
        r"omits.xml:3: .*<flexcomp>",
        r"omits.xml:4: .*<skin>",
        r"omits.xml:6: .*gaintype",
        r"omits.xml:7: .*<user>",
        r"omits.xml:8: .*noise.*first of 2",
    ]
    for line, pattern in zip(lines, expected, strict=True):
        assert re.search(pattern, line), line
