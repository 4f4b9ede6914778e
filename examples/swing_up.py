"""Swings up a cart-pole by sampling control, with no knowledge of its equations.

    python examples/swing_up.py

One simulation stands for the real machine. Another has many copies of it. Before each action they
all get the machine's state and each tries another plan for the next second. The machine then
follows the start of the best plan, which is also where the next search begins. This is predictive
sampling (Howell and others, 2022).
"""

from pathlib import Path

import numpy as np
import yoke
from numpy.typing import NDArray

Array = NDArray[np.float64]

CARTPOLE = Path(__file__).resolve().parents[1] / "fixtures/cartpole.xml"
POSITION, VELOCITY = "cartpole/joints/position", "cartpole/joints/velocity"
COPIES, PERIOD, HORIZON = 64, 0.04, 25  # a plan is HORIZON actions of PERIOD seconds

# Plans are changed smoothly: at five knots, with straight lines between them.
KNOTS = np.linspace(0, HORIZON - 1, 5)
SMOOTH = np.array([np.interp(np.arange(HORIZON), KNOTS, row) for row in np.eye(len(KNOTS))])
# Copy 0 tries the last plan as it is. The others' changes go from fine to bold.
BOLDNESS = np.append(0, np.geomspace(0.005, 0.6, COPIES - 1))[:, None]


def cost(frame: yoke.Frame) -> Array:
    """For each copy: least with the pole upright and at rest, over the middle of the rail.
    The sixth power keeps the cart away from the ends."""
    (cart, angle), (speed, spin) = frame.view(POSITION).T, frame.view(VELOCITY).T
    total: Array = 5 * (1 - np.cos(angle)) + cart**2 + cart**6 + 0.05 * speed**2 + 0.02 * spin**2
    return total


def main() -> None:
    random, plan = np.random.default_rng(0), np.zeros(HORIZON)
    with (
        yoke.launch(CARTPOLE, period=PERIOD) as machine,
        yoke.launch(CARTPOLE, period=PERIOD, copies=COPIES) as model,
    ):
        push, pushes = machine.claim("cartpole"), model.claim("cartpole")
        frame = machine.reset(overrides={POSITION: [0, np.pi]})
        while frame.time < 6:
            model.of(0).set({POSITION: frame[POSITION], VELOCITY: frame[VELOCITY]})
            model.spread(0)
            changes = BOLDNESS * random.normal(size=(COPIES, len(KNOTS))) @ SMOOTH
            plans, costs = np.clip(plan + changes, -1, 1), np.zeros(COPIES)
            for actions in plans.T:
                pushes[:, 0] = actions
                costs += cost(model.step())
            best = plans[costs.argmin()]
            push[0], plan = best[0], np.append(best[1:], best[-1])
            frame = machine.step()
            if frame.step % 50 == 0:
                cart, angle = frame[POSITION]
                tilt = np.degrees(np.arccos(np.cos(angle)))
                print(f"{frame.time:.0f} s: cart at {cart:5.2f} m, pole {tilt:5.1f} degrees off")


if __name__ == "__main__":
    main()
