"""What test_sweeps.py has its workers do."""

import os


def push(sim, torque):
    """Returns the seed, and the speed after one step of this torque on the hanging pendulum."""
    sim.set_joint_position("pendulum/hinge", 0)
    sim.claim("pendulum")[0] = torque
    return sim.status().seed, float(sim.step()["pendulum/joints/velocity"][0])


def end(sim, dies):
    return os._exit(1) if dies else "lived"


def push_all(sim, torque):
    """The same for every copy, and how many there are."""
    sim.set_joint_position("pendulum/hinge", 0)
    sim.claim("pendulum")[:, 0] = torque
    frame = sim.step()
    speeds = frame["pendulum/joints/velocity"][:, 0]
    return [(int(seed), float(x), sim.copies) for seed, x in zip(frame.seeds, speeds, strict=True)]
