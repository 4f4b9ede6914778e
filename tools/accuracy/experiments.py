"""Every experiment, by kind. Each one's docstring describes it at its default size and mass."""

from collections.abc import Callable

from . import classics, contacts, friction, harder, mechanisms
from .trial import Trial

KINDS: dict[str, tuple[Callable[..., Trial], ...]] = {
    "The classics": (
        classics.projectile,
        classics.rolling,
        classics.sliding,
        classics.bounce,
        classics.pendulum,
        classics.precession,
        classics.stack,
    ),
    "Contacts": (
        contacts.thin_wall,
        contacts.mesh_table,
        contacts.overlap,
        contacts.press,
        contacts.heavy_on_light,
        contacts.box_seams,
        contacts.mesh_seams,
        contacts.ball_in_bowl,
        contacts.masks,
    ),
    "Friction": (
        friction.grip,
        friction.held_on_slope,
        friction.joint_friction,
        friction.anisotropic,
        friction.slip,
        friction.torsional,
        friction.rolling_resistance,
    ),
    "Conservation and joints": (
        mechanisms.tumble,
        mechanisms.floating_chain,
        mechanisms.whirl,
        mechanisms.double_pendulum,
        mechanisms.free_gimbal,
        mechanisms.velocity_limit,
    ),
    "Harder cases": (
        harder.glancing_blow,
        harder.newtons_cradle,
        harder.slender_tumble,
        harder.spinning_disc,
        harder.pushed_crate,
    ),
}
