"""At 50 Hz, watches the leader and tells the servo where its mirror image will be."""

import contextlib

import yoke

PERIOD = 0.02


def main() -> None:
    worst = 0.0
    with yoke.attach(period=PERIOD) as sim, contextlib.suppress(yoke.StoppedError):
        goal = sim.claim("goal")
        frame = sim.latest()
        while True:
            (angle,), (speed,) = -frame["leader/joints/position"], -frame["leader/joints/velocity"]
            worst = max(worst, abs(angle - frame["follower/joints/position"][0]))
            goal[:] = (
                angle + speed * PERIOD / 2,
                speed,
            )  # it holds for a period, so aim at the middle
            frame = sim.step()
    print(f"the follower mirrored the leader to within {worst:.4f} rad")


if __name__ == "__main__":
    main()
