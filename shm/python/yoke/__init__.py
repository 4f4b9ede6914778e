"""Python clients of Yoke, a shared-memory co-simulation kernel for robots.

with yoke.launch("fixtures/pendulum.yaml") as sim:
    torque = sim.claim("pendulum")
    frame = sim.latest()
    while frame.time < 10:
        torque[:] = -40 * frame["pendulum/joints/position"] - 4 * frame["pendulum/joints/velocity"]
        frame = sim.step()
"""

from . import _native, directory
from ._native import Frame, simulations
from .errors import (
    BusyError,
    CommandInterruptedError,
    DeadError,
    Error,
    FaultedError,
    FormatError,
    InvalidError,
    LaunchError,
    NotFoundError,
    PlatformError,
    ResetError,
    StoppedError,
    TimedOutError,
    UnsupportedError,
)
from .launcher import find_command, launch
from .optics import POINT, Capture, Subscription
from .physics import CONTACT
from .recordings import Recording, diff, load
from .simulation import Simulation, attach, inspect
from .sweeps import Outcome, sweep

__version__ = _native.VERSION
__all__ = [
    "CONTACT", "POINT", "BusyError", "Capture", "CommandInterruptedError", "DeadError", "Error",
    "FaultedError", "FormatError", "Frame", "InvalidError", "LaunchError", "NotFoundError",
    "Outcome", "PlatformError", "Recording", "ResetError", "Simulation", "StoppedError",
    "Subscription", "TimedOutError", "UnsupportedError", "attach", "diff", "directory",
    "find_command", "inspect", "launch", "load", "simulations", "sweep",
]  # fmt: skip
