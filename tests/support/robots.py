"""Small URDF files whose motion can be worked out by hand."""


def link(name, mass=0, inertia=0.001, center=(0, 0, 0), extra=""):
    xx, yy, zz = inertia if isinstance(inertia, tuple) else (inertia,) * 3
    inertial = f"""<inertial><origin xyz="{spaced(center)}"/><mass value="{mass}"/>
        <inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/></inertial>"""
    return f'<link name="{name}">{inertial if mass else ""}{extra}</link>'


def joint(name, kind, parent, child, axis=(0, 0, 1), at=(0, 0, 0), extra="", **limits):
    if limits or kind in ("revolute", "prismatic"):
        limits = {"lower": -100, "upper": 100, "effort": 0, "velocity": 0} | limits
        extra += "<limit " + " ".join(f'{key}="{value}"' for key, value in limits.items()) + "/>"
    return f"""<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>
        <origin xyz="{spaced(at)}"/><axis xyz="{spaced(axis)}"/>{extra}</joint>"""


def ball(radius):
    return f'<collision><geometry><sphere radius="{radius}"/></geometry></collision>'


def spaced(numbers):
    return " ".join(map(str, numbers))


def scene_of(yoke, *parts, scene=None, **settings):
    """A scene whose object "robot" is made of these parts, beside a link named "base"."""
    yoke.write("robot.urdf", f'<robot name="robot">{link("base")}{"".join(parts)}</robot>')
    return {"objects": {"robot": {"model": "robot.urdf", **settings}}} | (scene or {})


def wheel(yoke, inertia=1, mode="effort", hinge=None, **settings):
    """One hinge about z, which gravity leaves alone."""
    parts = link("wheel", 1, inertia), joint("hinge", "continuous", "base", "wheel", **hinge or {})
    return scene_of(yoke, *parts, controls={"hinge": mode}, **settings)


def cube(size=0.2, **settings):
    return {"shape": {"box": [size] * 3}, "mass": 1, **settings}


def two_links(yoke, **settings):
    """A planar arm in x-y of two links of 1 m and 1 kg, with a massless "tip" at its end."""
    return scene_of(
        yoke,
        link("upper", 1, 0.1, (0.5, 0, 0)) + joint("a", "revolute", "base", "upper", effort=50),
        link("lower", 1, 0.1, (0.5, 0, 0)),
        joint("b", "revolute", "upper", "lower", at=(1, 0, 0), lower=-2.5, upper=2.5),
        link("tip") + joint("end", "fixed", "lower", "tip", at=(1, 0, 0)),
        **settings,
    )
