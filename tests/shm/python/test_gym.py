"""The Gymnasium environment."""

import gymnasium
import numpy as np
import pytest
import yoke
from gymnasium.utils.env_checker import check_env
from yoke.gym import SceneEnv

from harness import FIXTURES, G

PENDULUM = FIXTURES / "pendulum.yaml"

# The checker would like spaces scaled to -1..1, but these are in SI units.
pytestmark = pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized)")


@pytest.mark.parametrize(
    "scene", ["pendulum.yaml", "arm.yaml", "pioneer.yaml", "box.yaml", "arm.urdf"]
)
def test_it_passes_gymnasiums_checker(scene, engine):
    with gymnasium.make("yoke/Scene-v0", scene=FIXTURES / scene, period=0.01, engine=engine) as env:
        check_env(env.unwrapped)


def test_it_renders_through_a_camera(harness):
    eye = {"type": "camera", "width": 32, "height": 24}
    scene = {
        "ground": True,
        "objects": {"ball": {"shape": {"sphere": 0.1}, "sensors": {"eye": eye}}},
    }
    with gymnasium.make(
        "yoke/Scene-v0", scene=harness.scene(scene), render_mode="rgb_array"
    ) as env:
        check_env(env.unwrapped)
        env.reset()
        assert env.render().shape == (24, 32, 3)
    eye["delay"] = 0.001
    with SceneEnv(harness.scene(scene), render_mode="rgb_array") as env:
        assert not env.render().any()
        env.step(env.action_space.sample())
        assert env.render().any()
    eye["depth_only"] = True
    with pytest.raises(yoke.NotFoundError, match="not `depth_only`"):
        SceneEnv(harness.scene(scene), render_mode="rgb_array")
    with pytest.raises(yoke.NotFoundError, match="camera"):
        SceneEnv(PENDULUM, render_mode="rgb_array")


def test_an_action_lasts_a_period_and_is_rewarded():
    with SceneEnv(
        PENDULUM,
        period=0.02,
        reward=lambda frame, action: -action[0],
        terminated=lambda frame: frame.step >= 40,
    ) as env:
        env.reset()
        hold = G * np.sin(0.5)
        observation, reward, terminated, truncated, info = env.step([hold])
        assert observation == pytest.approx([0.5, 0], abs=1e-9)
        assert (reward, terminated, truncated, info) == (-hold, False, False, {"time": 0.02})
        assert env.step([hold])[2]
        with pytest.raises(yoke.InvalidError, match="shape"):
            env.step([1, 2])


def test_the_seed_decides_what_is_drawn():
    path = "pendulum/joints/position"
    with SceneEnv(PENDULUM, randomize=lambda random: {path: random.uniform(-1, 1)}) as env:
        first, other, again = (env.reset(seed=seed)[0][0] for seed in (1, 2, 1))
        assert first == again != other
        assert env.reset(options={"overrides": {path: 2}})[0][0] == 2


def test_divergence_ends_the_episode_and_a_reset_starts_the_next():
    with SceneEnv(PENDULUM) as env:
        env.reset()
        observation, _, terminated, _, info = env.step([1e15])
        assert terminated and "pendulum" in info["fault"] and np.isfinite(observation).all()
        env.reset()
        assert not env.step([0])[2]


def test_forked_workers_each_have_a_world():
    envs = gymnasium.make_vec("yoke/Scene-v0", 2, "async", scene=PENDULUM)
    try:
        envs.reset(seed=0)
        speeds = envs.step(np.array([[0.0], [1.001]]))[0][:, 1]
    finally:
        envs.close()
    assert speeds[1] - speeds[0] == pytest.approx(0.001)
