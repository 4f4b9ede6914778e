"""Runs a trial on PyBullet, with no setting but the step and gravity."""

import math
from pathlib import Path

import numpy as np
import pybullet as bullet  # type: ignore

from .trial import Body, InexpressibleError, Surface, Tracks, Trial, rotate
from .urdf import write_urdf


def _set_surface(number: int, link: int, surface: Surface, moves: bool) -> None:
    """Bullet multiplies the coefficients of two surfaces, so each gets the square root."""
    root = math.sqrt(surface.friction)
    settings: dict[str, object] = {"lateralFriction": root}
    settings["restitution"] = math.sqrt(surface.restitution)
    if moves and root:  # these two are multiplied by the other surface's friction
        settings["spinningFriction"] = surface.torsional_friction / root
        settings["rollingFriction"] = surface.rolling_friction / root
    if moves and surface.friction2 is not None:
        settings["anisotropicFriction"] = 1, surface.friction2 / surface.friction, 1
    bullet.changeDynamics(number, link, **settings)


def _load(tree: list[Body], surface: Surface, path: Path) -> int:
    root = tree[0]
    x, y, z, w = bullet.getQuaternionFromEuler(root.rpy)
    number: int = bullet.loadURDF(
        str(write_urdf(tree, path, "" if root.moves else 'concave="yes"')),
        root.position,
        (x, y, z, w),
        useFixedBase=not root.moves,
        flags=bullet.URDF_USE_INERTIA_FROM_FILE | bullet.URDF_USE_IMPLICIT_CYLINDER,
    )
    to_center = rotate(np.array([w, x, y, z]), root.center)
    bullet.resetBaseVelocity(number, root.velocity + np.cross(root.spin, to_center), root.spin)
    bullet.changeDynamics(number, -1, linearDamping=0, angularDamping=0)  # the trials have no air
    for link, body in enumerate(tree, -1):
        _set_surface(number, link, surface, body.moves)
        if body.mask is not None:
            bullet.setCollisionFilterGroupMask(number, link, body.mask, body.mask)
        if joint := body.joint:
            bullet.resetJointState(number, link, joint.start, joint.rate)
            # Every joint starts with a motor that holds it. A weak one is Bullet's dry friction.
            bullet.setJointMotorControl2(
                number, link, bullet.VELOCITY_CONTROL, force=joint.friction
            )
            if joint.max_velocity:
                bullet.changeDynamics(number, link, maxJointVelocity=joint.max_velocity)
    return number


def _sample(number: int, link: int) -> list[float]:
    if link < 0:
        position, (x, y, z, w) = bullet.getBasePositionAndOrientation(number)
        (velocity, spin), joint = bullet.getBaseVelocity(number), (0, 0)
    else:
        position, (x, y, z, w), *_, velocity, spin = bullet.getLinkState(number, link, True, True)
        joint = bullet.getJointState(number, link)[:2]
    return [*position, w, x, y, z, *velocity, *spin, *joint, 0]


def run_pybullet(trial: Trial, folder: Path, step: float) -> Tracks:
    if trial.surface.slip:
        raise InexpressibleError
    if not bullet.isConnected():
        bullet.connect(bullet.DIRECT)
    bullet.resetSimulation()
    bullet.setTimeStep(step)
    bullet.setGravity(*trial.gravity)
    if trial.ground:
        plane = bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_PLANE))
        _set_surface(plane, -1, trial.surface, False)
    links: dict[Body, tuple[int, int]] = {}
    for k, tree in enumerate(trial.trees()):
        number = _load(tree, trial.surface, folder / f"tree{k}.urdf")
        links |= {body: (number, link) for link, body in enumerate(tree, -1)}
    efforts = [(links[x], x.joint.effort) for x in trial.bodies if x.joint and x.joint.effort]
    rows = []
    for _ in range(round(trial.seconds / trial.period) + 1):
        rows.append([_sample(*links[body]) for body in trial.bodies])
        for _ in range(round(trial.period / step)):
            for link, effort in efforts:
                bullet.setJointMotorControl2(*link, bullet.TORQUE_CONTROL, force=effort)
            bullet.stepSimulation()
    return trial.tracks(np.array(rows), trial.period)
