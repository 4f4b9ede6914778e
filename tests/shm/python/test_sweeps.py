"""Sweeps, here and through executors."""

import importlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
import yoke
from distributed import Client, LocalCluster

from harness import FIXTURES

PENDULUM = FIXTURES / "pendulum.yaml"


@pytest.fixture
def tasks(harness, monkeypatch):
    """Workers import the tasks by name."""
    monkeypatch.syspath_prepend(FIXTURES.parent / "tests/shm/python")
    return importlib.import_module("sweep_tasks")


@pytest.fixture(params=["here", "threads", "processes", "dask"])
def executor(request, tasks, tmp_path):
    if request.param == "here":
        yield None
    elif request.param == "threads":
        with ThreadPoolExecutor(2) as pool:
            yield pool
    elif request.param == "processes":
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
            yield pool
    else:
        # Without an address for its web server, the scheduler would take the port 8787.
        with (
            LocalCluster(
                n_workers=2,
                threads_per_worker=2,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                local_directory=str(tmp_path),
            ) as cluster,
            Client(cluster, timeout=120) as client,
        ):
            yield client.get_executor()


def test_failed_runs_are_reported_and_the_rest_kept(harness, tasks, executor, capsys):
    bad = harness.write("bad.yaml", "gravty: 1\n")
    torques = [{"torque": 1.001}, {"torque": 1e15}, {"torque": 2.002}]
    outcomes = yoke.sweep(
        tasks.push, [PENDULUM, bad], seeds=iter([5, 6]), parameters=torques, executor=executor
    )
    assert [(x.seed, x.parameters) for x in outcomes] == [
        (s, t) for s in (5, 6) for t in torques
    ] * 2
    assert [x.value for x in outcomes[:6]] == [
        (seed, pytest.approx(speed)) if speed else None
        for seed in (5, 6)
        for speed in (1e-3, 0, 2e-3)
    ]
    assert outcomes[1].error.startswith("FaultedError") and "in push" in outcomes[1].traceback
    assert all("bad.yaml:1" in outcome.error for outcome in outcomes[6:])
    said = capsys.readouterr().err
    assert "12/12" in said and said.count("failed: ") == 8

    # The same runs as copies, in a batch of four and one of two for each scene.
    batched = yoke.sweep(
        tasks.push_all,
        [PENDULUM, bad],
        seeds=[5, 6],
        parameters=torques,
        executor=executor,
        copies=4,
    )
    sizes = [4, 4, 4, 4, 2, 2] * 2
    for alone, copy, size in zip(outcomes, batched, sizes, strict=True):
        assert (copy.scene, copy.seed, copy.parameters) == (
            alone.scene,
            alone.seed,
            alone.parameters,
        )
        assert (copy.value, copy.error) == (alone.value and (*alone.value, size), alone.error)
    assert "12/12" in capsys.readouterr().err


def test_a_batch_has_one_kind_of_parameters_and_a_value_for_each_copy():
    parameters = [{"a": [1, 2]}, {"b": "x"}, {"a": [3, 4]}, {"b": 5}, {"c": 0}]

    def task(sim, a=None, b=None, c=None):
        return 1.5 if c is not None else b or a.sum(axis=1) + sim.latest().seeds

    outcomes = yoke.sweep(task, PENDULUM, parameters=parameters, copies=8, progress=False)
    assert [x.value for x in outcomes] == [3, "x", 7, 5, None]
    assert "returned 1.5; expected a list or an array" in outcomes[4].error


def test_a_worker_that_dies_spares_what_was_done(tasks):
    ends = [{"dies": False}, {"dies": True}, {"dies": False}]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        outcomes = yoke.sweep(tasks.end, PENDULUM, parameters=ends, executor=pool, progress=False)
    assert outcomes[0].value == "lived" and "BrokenProcessPool" in outcomes[1].error


def test_views_that_a_task_returns_outlive_its_simulation():
    (outcome,) = yoke.sweep(lambda sim: sim.latest()["pendulum/joints/position"], PENDULUM)
    assert list(outcome.value) == [0.5]
