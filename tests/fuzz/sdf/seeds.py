"""Small models and worlds that between them use all of SDF."""

from harness import FIXTURES
from model_files import lay_out


def tags(**children):
    return "".join(f"<{name}>{body}</{name}>" for name, body in children.items())


def named(tag, name, body="", more=""):
    return f'<{tag} name="{name}" {more}>{body}</{tag}>'


def joint(name, kind, parent, child, body=""):
    return named("joint", name, tags(parent=parent, child=child) + body, f'type="{kind}"')


def sdf(tag, body, version="1.11"):
    return f'<sdf version="{version}">{named(tag, "m", body)}</sdf>'


POSE = tags(pose="1 2 3 .1 0 1")
A, B, C = (named("link", name, POSE) for name in "abc")
LIMIT = tags(lower=-1, upper=1, effort=2, velocity=-1)
AXIS = tags(xyz="0 1 0", limit=LIMIT, dynamics=tags(damping=1, spring_stiffness=2))
AXES = tags(axis=AXIS, axis2='<xyz expressed_in="a">1 0 0</xyz>')
PAIR = A + B + joint("j", "revolute", "a", "b", tags(axis=AXIS))
NOISE = tags(x=tags(noise=tags(stddev=0.1)))
SWEEP = tags(samples=9, min_angle=-1, max_angle=1)
GEOMETRIES = {
    "box": tags(size="1 2 3"),
    "sphere": tags(radius=1),
    "ellipsoid": tags(radii="1 2 3"),
    **dict.fromkeys(("cylinder", "capsule", "cone"), tags(radius=1, length=2)),
    "plane": tags(normal="0 1 1", size="2 2"),
    "mesh": tags(uri="model://p/meshes/t.obj", scale="1 1 2", submesh=tags(name="part", center=1)),
    "heightmap": tags(uri="h.png", size="2 2 1", pos="0 0 1", texture=tags(diffuse="h.png")),
    "polyline": "".join(tags(point=x) for x in ("0 0", "2 0", "1 1", "2 2", "0 2"))
    + tags(height=1),
}
MATERIALS = (
    tags(diffuse="1 0 0 1", pbr=tags(metal=tags(albedo_map="h.png"))),
    tags(script=tags(uri="s.material", name="m")),
    tags(script=tags(uri=".", name="n")),
    tags(script=tags(name="Gazebo/Red")),
)
SURFACE = tags(
    friction=tags(
        ode=tags(mu=1, mu2=2, slip1=0.1) + '<fdir1 gz:expressed_in="__model__">1 1 0</fdir1>',
        bullet=tags(rolling_friction=0.01),
        torsional=tags(coefficient=1, use_patch_radius=0, surface_radius=1),
    ),
    bounce=tags(restitution_coefficient=0.5),
    contact=tags(collide_bitmask=1, category_bitmask="0x02"),
)
SENSORS = {
    "imu": tags(imu=tags(angular_velocity=NOISE)),
    "force_torque": tags(force_torque=tags(frame="parent", force=NOISE)),
    "camera": tags(camera=tags(image=tags(width=4, height=3), clip=tags(near=1, far=2))),
    "lidar": tags(lidar=tags(scan=tags(horizontal=SWEEP, vertical=SWEEP), range=tags(max=5))),
    "contact": "",
    "navsat": tags(update_rate=5),
}


def models():
    for index, (kind, body) in enumerate(GEOMETRIES.items()):
        shape = POSE + tags(geometry=tags(**{kind: body}))
        collision = named("collision", "c", shape + tags(surface=SURFACE, density=5))
        visual = named("visual", "v", shape + tags(material=MATERIALS[index % len(MATERIALS)]))
        inertial = f'<inertial auto="true">{tags(mass=2)}</inertial>'
        yield tags(static=index % 2) + named("link", "a", inertial + collision + visual)
    for kind in ("fixed", "continuous", "prismatic", "ball", "universal", "revolute2", "screw"):
        yield A + B + joint("j", kind, "a", "b", AXES) + joint("k", kind, "b", "world", POSE)
    for kind, body in SENSORS.items():
        sensor = named("sensor", "s", POSE + body, f'type="{kind}"')
        yield named("link", "a", sensor) + B + joint("j", "revolute", "a", "b", sensor)
    gears = tags(gearbox_reference_body="a", gearbox_ratio=2, axis=AXIS, axis2=AXIS)
    yield PAIR + C + joint("k", "revolute", "a", "c", AXES) + joint("g", "gearbox", "b", "c", gears)
    mimic = tags(axis=f'<mimic joint="j" axis="axis">{tags(multiplier=2, reference=1)}</mimic>')
    yield PAIR + C + joint("k", "prismatic", "b", "c", mimic) + joint("l", "ball", "c", "a")
    listed = '<yoke:axes type="planar"><axis name="x" slides="1"/><axis name="y"/></yoke:axes>'
    yield A + B + joint("j", "fixed", "a", "b", listed)
    yield PAIR + named("plugin", "p", tags(jointName="j"), 'filename="gazebo_motor_model"')
    wing = tags(link_name="a", control_joint_name="j", cp="1 0 0", upward="0 1 1", cla=4)
    yield PAIR + named("plugin", "p", wing, 'filename="gz-sim-lift-drag-system"')
    surface = tags(name="j", direction=-1, CL_ctrl=0.1)
    plane = tags(link_name="a", AR=6, eff=0.9, num_ctrl_surfaces=1, control_surface=surface)
    yield PAIR + named("plugin", "p", plane, 'filename="gz-sim-advanced-lift-drag-system"')
    control = tags(jointName="j", type="POSITION", multiplier=2, servo_min=900, p_gain=1, cmd_max=2)
    pilot = tags(fdm_port_in=9012, control=control, modelXYZToAirplaneXForwardZDown="0 0 0 3 0 0")
    yield PAIR + named("plugin", "p", pilot, 'filename="ArduPilotPlugin"')
    channel = tags(input_index=1, joint_name="j", input_scaling=2, joint_control_pid=tags(p=1))
    pilot = tags(mavlink_tcp_port=4561, control_channels=tags(channel=channel))
    yield PAIR + named("plugin", "p", pilot, 'filename="gazebo_mavlink_interface"')
    turned = '<pose relative_to="n::a" rotation_format="quat_xyzw">1 0 0 0 1 0 1</pose>'
    inertial = tags(inertial=tags(mass=1, inertia=tags(ixx=3, ixy=1)), kinematic=0, gravity=0)
    yield (
        named("model", "n", PAIR, 'canonical_link="b" placement_frame="j"')
        + named("frame", "f", turned, 'attached_to="n"')
        + named("link", "a", '<pose relative_to="f" degrees="true">0 0 1 90 0 0</pose>' + inertial)
        + f'<include merge="true">{tags(uri="other.sdf", placement_frame="c")}{POSE}</include>'
    )


def worlds():
    for uri in ("model://kit", "r.urdf", "model://ground_plane", "input.sdf", "/dev/zero", "fifo"):
        yield 2 * tags(include=tags(uri=uri, static=0) + POSE)
    changes = "".join(
        named("link", target or "z", POSE, f'element_id="{target}" action="{action}"')
        for target, action in (("a", "modify"), ("b", "replace"), ("", "add"), ("z", "remove"))
    )
    yield tags(include=tags(uri="kit", name="k", **{"experimental:params": changes}))
    moving = named("link", "b", POSE + tags(velocity="1 0 0 0 1 0"))
    angle = named("joint", "j", '<angle axis="0" yoke:velocity="1">2</angle>')
    yield (
        named("model", "m", PAIR + C)
        + named("model", "n", A + B + joint("j", "universal", "a", "b", AXES))
        + joint("between", "revolute", "m::b", "n::a")
        + tags(state=named("model", "m", POSE + moving + angle) + named("model", "n", moving))
        + tags(gravity="0 0 -1", physics=tags(max_step_size=0.01))
        + tags(spherical_coordinates=tags(latitude_deg=1, longitude_deg=2))
    )
    gust = tags(windVelocityMean=2, windGustVelocityMean=3, windGustDuration=1)
    yield (
        named("model", "m", PAIR + tags(enable_wind=1))
        + tags(wind=tags(linear_velocity="1 2 0"), atmosphere=tags(pressure=9e4))
        + named("plugin", "p", gust, 'filename="libgazebo_wind_plugin.so"')
        + named("plugin", "q", "", 'filename="gz-sim-wind-effects-system"')
    )


def seeds(yoke):
    lay_out(yoke)
    yoke.write("r.urdf", (FIXTURES / "pendulum.urdf").read_bytes())
    yoke.write("other.sdf", sdf("model", C))
    yoke.write("kit/kit.sdf", sdf("model", PAIR + tags(include=tags(uri="../other.sdf")), "1.6"))
    yoke.write("kit/model.config", '<model><sdf version="1.6">kit.sdf</sdf></model>')
    yield sdf("model", PAIR, "1.4").encode()
    yield from (sdf("model", body).encode() for body in models())
    yield from (sdf("world", body).encode() for body in worlds())
