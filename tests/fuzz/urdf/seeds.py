"""Small robots that between them use all of URDF."""

from harness import FIXTURES
from model_files import lay_out

INERTIAL = """<inertial><origin xyz="0 0 .1" rpy="0 1 0"/><mass value="2"/>
<inertia ixx="1" ixy="0.1" ixz="0" iyy="1" iyz="0" izz="3"/></inertial>"""
LIMIT = '<axis xyz="0 1 1"/><limit lower="-1" upper="1e-1" effort="5" velocity="inf"/>'
GEOMETRIES = (
    '<box size="1 2 0"/>',
    '<sphere radius="1"/>',
    '<cylinder radius="1" length="2"/>',
    '<capsule radius="1" length="2"/>',
    '<drake:ellipsoid a="1" b="2" c="3"/>',
    '<mesh filename="t.obj" scale="1 -2 3"/>',
    '<mesh filename="package://q/p/meshes/T.STL" scale="2"/>',
    '<mesh filename="file://$(find p)/meshes/t%2Edae"/>',
    '<mesh filename="https://host/1.0/a/models/p/1/files/meshes/t.obj"/>',
    *(f'<mesh filename="{name}"/>' for name in ("/dev/zero", "fifo", "p", "ring")),
)


def link(name, body=""):
    return f'<link name="{name}">{body}</link>'


def joint(name, kind, parent, child, body=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{body}</joint>'


def bodies():
    for geometry in GEOMETRIES:
        shape = f'<origin quat_xyzw="0 1 0 1"/><geometry>{geometry}</geometry>'
        looks = '<material name="m"><color rgba="1 0 0 1"/><texture filename="h.png"/></material>'
        parts = f"<visual>{shape}{looks}</visual><collision>{shape}</collision>"
        yield link("a", parts) + joint("j", "floating", "world", "a")
    pair = link("a") + link("b", INERTIAL)
    for kind in ("fixed", "revolute", "continuous", "prismatic", "planar", "floating"):
        yield pair + joint("j", kind, "a", "b", LIMIT + '<dynamics damping="1" friction="2"/>')
    yield (
        pair
        + link("c", '<inertial><mass value="1"/></inertial>')
        + link("d", '<contact><lateral_friction value="0.5"/></contact>')
        + joint("j", "revolute", "a", "b", LIMIT + '<origin xyz="1 0 0"/>')
        + joint("k", "prismatic", "b", "c", LIMIT + '<mimic joint="j" multiplier="-2" offset="1"/>')
        + joint("l", "continuous", "b", "d", '<mimic joint="k"/>')
        + '<gazebo reference="d"><mu1>1</mu1><mu2 value="2"/><selfCollide>1</selfCollide></gazebo>'
        + '<gazebo reference="a"><slip1>1</slip1><collision><surface><friction><ode>'
        + '<fdir1 gz:expressed_in="d">1 1 0</fdir1></ode></friction><contact>'
        + "<collide_bitmask>0x03</collide_bitmask></contact></surface></collision></gazebo>"
        + '<gazebo reference="j"><springStiffness>1</springStiffness></gazebo>'
        + "<gazebo><static>true</static><plugin/></gazebo><xacro:call/><![CDATA[<]]><!-- - -->"
    )


def seeds(yoke):
    lay_out(yoke)
    yield (FIXTURES / "pendulum.urdf").read_bytes()
    for body in bodies():
        yield f'<robot name="r">{body}</robot>'.encode()
    text = '<?xml version="1.0" encoding="latin1"?><!DOCTYPE r [<!ENTITY e "é">]>\r\n'
    for encoding in ("latin1", "utf-16", "utf-8-sig"):
        yield f"{text}<robot>{link('&e;')}</robot>".encode(encoding)
