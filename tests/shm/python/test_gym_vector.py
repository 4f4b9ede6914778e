"""The native vector environment, against Gymnasium's own over single scenes."""

import contextlib
import os

import gymnasium
import numpy as np
import pytest
import yoke
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from yoke.gym import SceneEnv, SceneVectorEnv

from harness import FIXTURES

PENDULUM = FIXTURES / "pendulum.yaml"
ANGLE = "pendulum/joints/position"


def randomize(random):
    """Not every episode has the same overrides."""
    overrides = {ANGLE: random.uniform(-0.3, 0.3)}
    return (
        overrides | {"pendulum/mass": random.uniform(1, 2)} if random.random() < 0.5 else overrides
    )


@pytest.mark.parametrize("mode", AutoresetMode)
def test_it_gives_the_bits_of_single_scenes_side_by_side(harness, mode):
    pendulum = {
        "model": str(FIXTURES / "pendulum.urdf"),
        "sensors": {"imu": {"type": "imu", "noise": {"acceleration": 0.1}}},
    }
    task = {
        "id": "yoke.gym:yoke/Scene-v0",
        "num_envs": 3,
        "scene": harness.scene({"objects": {"pendulum": pendulum}}),
        "period": 0.02,
        "reward": lambda frame, action: frame[ANGLE][..., 0] - action[..., 0],
        "terminated": lambda frame: abs(frame[ANGLE][..., 0]) > 0.35,
        "randomize": randomize,
        "max_episode_steps": 7,
    }
    native = gymnasium.make_vec(
        **task, vectorization_mode="vector_entry_point", autoreset_mode=mode
    )
    singles = gymnasium.make_vec(
        **task, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}
    )

    def call_both(call):
        ours, theirs = call(native), call(singles)
        assert data_equivalence(ours, theirs, exact=True), (ours, theirs)
        return ours

    with contextlib.closing(native), contextlib.closing(singles):
        assert native.observation_space == singles.observation_space
        assert native.single_action_space == singles.single_action_space
        call_both(lambda envs: envs.reset(seed=5))
        ends, random = np.zeros((2, 3), int), np.random.default_rng(0)
        for number in range(40):
            actions = random.normal(0, 20, (3, 1))
            if number in (10, 11):
                actions[1] = 1e15  # the physics diverges
            _, _, terminated, truncated, _ = call_both(lambda envs, a=actions: envs.step(a))
            ends += terminated, truncated
            mask = terminated | truncated
            if mask.any() and mode is AutoresetMode.DISABLED:
                with pytest.raises(yoke.InvalidError, match=f"copy {mask.argmax()} has ended"):
                    native.step(actions)
                call_both(lambda envs, m=mask: envs.reset(options={"reset_mask": m}))
            if number == 20:
                options = {"reset_mask": np.array([True, False, True]), "overrides": {ANGLE: 0.1}}
                call_both(lambda envs, o=options: envs.reset(seed=[9, 8, None], options=dict(o)))
        assert ends.any(axis=1).all()


def test_copies_have_their_own_overrides_and_faults_and_work_under_wrappers():
    native = SceneVectorEnv(PENDULUM, 3, reward=lambda frame, action: action)
    with contextlib.closing(RecordEpisodeStatistics(native)) as envs:
        observations, _ = envs.reset(options={"overrides": [{ANGLE: 1}, {}, {ANGLE: [2]}]})
        assert list(observations[:, 0]) == [1, 0.5, 2]
        envs.step([[1], [2], [3]])
        observations, rewards, terminated, _, info = envs.step([[1], [1e15], [3]])
        assert list(terminated) == list(info["_fault"]) == [False, True, False]
        assert "pendulum" in info["fault"][1] and np.isfinite(observations).all()
        assert list(rewards) == [1, 0, 3] and info["episode"]["r"][1] == 2
        assert list(envs.step(np.zeros((3, 1)))[4]["time"]) == [0.003, 0, 0.003]


def test_someone_elses_reset_truncates_the_episode():
    name = f"vector-{os.getpid()}"
    with contextlib.closing(SceneVectorEnv(PENDULUM, 2, name=name)) as envs:
        envs.reset()
        assert not envs.step(np.zeros((2, 1)))[3].any()
        with yoke.attach(name, role="observer") as other:
            other.reset(copies=[1])
            assert list(envs.step(np.zeros((2, 1)))[3]) == [False, True]
            assert not envs.step([[0], [np.nan]])[3].any()  # the action of copy 1 is ignored
            other.reset()
            assert envs.step(np.zeros((2, 1)))[3].all()


def test_mistakes_are_named():
    for wrong in (
        {"num_envs": 0},
        {"autoreset_mode": "next"},
        {"max_episode_steps": 0},
        {"copies": 2},
    ):
        with pytest.raises(yoke.InvalidError, match=next(iter(wrong))):
            SceneVectorEnv(PENDULUM, **wrong)
    for_one_world = {"reward": lambda frame, action: frame[ANGLE][0]}
    with contextlib.closing(SceneVectorEnv(PENDULUM, 2, **for_one_world)) as envs:
        for call, message in (
            (lambda: envs.reset(seed=[1, 2, 3]), "3 seeds; expected 2"),
            (lambda: envs.reset(options={"reset_mask": [0, 1]}), "expected bool"),
            (lambda: envs.reset(options={"overrides": [{}]}), "1 overrides; expected 2"),
            (lambda: envs.reset(options={"overrides": [{ANGLE: 1}, {ANGLE: [1, 2]}]}), "another"),
            (lambda: envs.step([0, 0]), r"expected \(2, 1\)"),
            (lambda: envs.step([[0], [0]]), "`reward` returned .* a value for each copy"),
        ):
            with pytest.raises(yoke.InvalidError, match=message):
                call()


def test_dlpack_shares_views_and_drafts():
    with yoke.launch(PENDULUM, copies=3) as sim:
        draft = sim.claim("pendulum")
        np.from_dlpack(draft)[:, 0] = [0, 1.001, 2.002]  # the inertia is 1.001 kg m^2
        frame = sim.step()
        view = frame.view("pendulum/joints/velocity")
        taken = np.from_dlpack(view, copy=False)
        assert np.shares_memory(taken, view) and not taken.flags.writeable
        assert taken[:, 0] - taken[0, 0] == pytest.approx([0, 0.001, 0.002])
    del sim, frame, view
    assert taken[2, 0] - taken[0, 0] == pytest.approx(0.002)  # it keeps the segment mapped


def test_each_copy_is_rendered_from_its_own_keyframe(harness):
    model = """<mujoco><worldbody><camera name="eye" pos="0 0 2" resolution="16 12"/>
        <body><joint type="slide" axis="1 0 0"/><geom size="0.3" rgba="1 0 0 1"/></body></worldbody>
        <keyframe><key name="here" qpos="0"/><key name="away" qpos="5"/></keyframe></mujoco>"""
    ball = {"model": str(harness.write("ball.xml", model)), "sensors": {"eye": True}}
    scene = harness.scene({"copies": 5, "objects": {"ball": ball}})
    keyframes = [{"ball/keyframe": name} for name in ("here", "away", "here")]
    with (
        contextlib.closing(SceneVectorEnv(scene, 3, render_mode="rgb_array")) as envs,
        SceneEnv(scene, render_mode="rgb_array") as alone,
    ):
        assert list(envs.reset(options={"overrides": keyframes})[0][:, 0]) == [0, 5, 0]
        images = envs.render()
        assert not np.array_equal(images[0], images[1])
        for image, overrides in zip(images, keyframes, strict=True):
            alone.reset(options={"overrides": overrides})
            assert np.array_equal(image, alone.render())
