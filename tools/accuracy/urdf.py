"""A tree of bodies as URDF, which Yoke and PyBullet both read."""

from pathlib import Path

from .shapes import Shape
from .trial import Body, Vector


def spaced(numbers: Vector) -> str:
    return " ".join(repr(float(number)) for number in numbers)


def _geometry(shape: Shape, folder: Path) -> str:
    if shape.kind == "mesh":
        return f'<mesh filename="{shape.write(folder)}"/>'
    radius, length = shape.size[0] / 2, shape.size[2]
    a, b, c = (extent / 2 for extent in shape.size)
    return {
        "box": f'<box size="{spaced(shape.size)}"/>',
        "sphere": f'<sphere radius="{radius}"/>',
        "cylinder": f'<cylinder radius="{radius}" length="{length}"/>',
        "capsule": f'<capsule radius="{radius}" length="{length - 2 * radius}"/>',
        "ellipsoid": f'<drake:ellipsoid a="{a}" b="{b}" c="{c}"/>',
    }[shape.kind]


def write_urdf(tree: list[Body], path: Path, collision_attributes: str = "") -> Path:
    """Body N of the tree is the link `linkN`, on the joint `jointN`."""
    text = ""
    for i, body in enumerate(tree):
        xx, yy, zz = body.inertia
        text += f"""<link name="link{i}">
            <inertial><origin xyz="{spaced(body.center)}"/><mass value="{body.mass}"/>
            <inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/></inertial>"""
        if body.shape:
            geometry = f"<geometry>{_geometry(body.shape, path.parent)}</geometry>"
            text += f"<collision {collision_attributes}>{geometry}</collision>"
        text += "</link>\n"
        if joint := body.joint:
            kind, span = "continuous", ""
            if joint.slides:
                kind, span = "prismatic", 'lower="-1e6" upper="1e6"'
            text += f"""<joint name="joint{i}" type="{kind}">
                <parent link="link{tree.index(joint.parent)}"/><child link="link{i}"/>
                <origin xyz="{spaced(body.position)}" rpy="{spaced(body.rpy)}"/>
                <axis xyz="{spaced(joint.axis)}"/><dynamics friction="{joint.friction}"/>
                <limit {span} effort="0" velocity="{joint.max_velocity}"/></joint>\n"""
    path.write_text(f'<robot name="{path.stem}">\n{text}</robot>\n')
    return path
