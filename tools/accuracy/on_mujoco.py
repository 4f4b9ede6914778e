"""Runs a trial on plain MuJoCo, with no option but the step and gravity."""

from pathlib import Path

import mujoco  # type: ignore
import numpy as np

from .trial import Body, InexpressibleError, Tracks, Trial
from .urdf import spaced


def _body(trial: Trial, body: Body, folder: Path, assets: list[str]) -> str:
    name = f"body{trial.bodies.index(body)}"
    text = f"""<body name="{name}" pos="{spaced(body.position)}" euler="{spaced(body.rpy)}">
        <inertial pos="{spaced(body.center)}" mass="{body.mass}"
                  diaginertia="{spaced(body.inertia)}"/>"""
    if joint := body.joint:
        if joint.max_velocity:
            raise InexpressibleError
        text += f"""<joint name="{name}" type="{"slide" if joint.slides else "hinge"}"
            axis="{spaced(joint.axis)}" frictionloss="{joint.friction}"/>"""
    elif body.moves:
        text += f'<freejoint name="{name}"/>'
    if shape := body.shape:
        x, y, z = np.array(shape.size) / 2
        form = f'size="{x} {z if shape.kind == "cylinder" else y} {z}"'
        if shape.kind == "mesh":
            assets.append(f'<mesh name="{name}" file="{shape.write(folder)}"/>')
            form = f'mesh="{name}"'
        mask = body.mask or 1
        text += f"""<geom name="{name}" type="{shape.kind}" {form}
            contype="{mask}" conaffinity="{mask}"/>"""
    children = [x for x in trial.bodies if x.joint and x.joint.parent is body]
    return text + "".join(_body(trial, x, folder, assets) for x in children) + "</body>"


def _mjcf(trial: Trial, folder: Path, step: float) -> str:
    surface = trial.surface
    if surface.slip or surface.restitution:
        raise InexpressibleError
    assets: list[str] = []
    bodies = "".join(_body(trial, x, folder, assets) for x in trial.bodies if not x.joint)
    if trial.ground:
        bodies += '<geom name="ground" type="plane" size="0 0 1"/>'
    frictions = surface.friction, surface.torsional_friction, surface.rolling_friction
    dimensions = 6 if frictions[2] else 4 if frictions[1] else 3 if frictions[0] else 1
    pair = ""
    if surface.friction2 is not None:  # only a pair has two; on level ground its first is along y
        pair = f"""<pair geom1="ground" geom2="body0"
            friction="{surface.friction2} {surface.friction}"/>"""
    return f"""<mujoco><compiler angle="radian" eulerseq="XYZ"/>
        <option timestep="{step}" gravity="{spaced(trial.gravity)}"/>
        <default><geom condim="{dimensions}" friction="{spaced(frictions)}"/></default>
        <asset>{"".join(assets)}</asset><worldbody>{bodies}</worldbody>
        <contact>{pair}</contact></mujoco>"""


def run_mujoco(trial: Trial, folder: Path, step: float) -> Tracks:
    model = mujoco.MjModel.from_xml_string(_mjcf(trial, folder, step))
    data = mujoco.MjData(model)
    mujoco.set_mju_user_warning(lambda text: None)  # or it leaves a log file
    mujoco.mj_kinematics(model, data)
    for i, body in enumerate(trial.bodies):
        if body.joint:
            joint = data.joint(f"body{i}")
            joint.qpos, joint.qvel = body.joint.start, body.joint.rate
            joint.qfrc_applied = body.joint.effort
        elif body.moves:
            spin = body.spin @ data.body(f"body{i}").xmat.reshape(3, 3)
            data.joint(f"body{i}").qvel = [*body.velocity, *spin]

    def sample(i: int) -> list[float]:
        body, twist, state = data.body(f"body{i}"), np.zeros(6), [0.0, 0.0]
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_BODY, body.id, twist, 0)
        if trial.bodies[i].joint:
            state = [*data.joint(f"body{i}").qpos, *data.joint(f"body{i}").qvel]
        return [*body.xipos, *body.xquat, *twist[3:], *twist[:3], *state, 0]

    rows = []
    for _ in range(round(trial.seconds / trial.period) + 1):
        for stage in mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel:
            stage(model, data)
        rows.append([sample(i) for i in range(len(trial.bodies))])
        mujoco.mj_step(model, data, round(trial.period / step))
    if data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number:  # it has silently started again
        raise FloatingPointError
    return trial.tracks(np.array(rows), trial.period)
