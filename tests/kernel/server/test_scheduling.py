"""--cpu, --priority and --lock-memory, as /proc shows them."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from caps import SANITIZED
from harness import wait_until
from puppet import Physics, Puppet
from robots import cube, wheel

CPUS = os.sched_getaffinity(0)
CPU = max(CPUS)
CAP_IPC_LOCK = 14
NO_RIGHTS = ("prlimit", "--rtprio=0", "--memlock=65536")
if os.geteuid() == 0:
    NO_RIGHTS += ("setpriv", "--bounding-set=-sys_nice,-ipc_lock", "--inh-caps=-all")


def status(pid, key):
    return re.findall(rf"^{key}:\s*(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M)[0]


needs_priority = pytest.mark.skipif(
    subprocess.run(["chrt", "--fifo", "3", "true"], capture_output=True).returncode != 0,
    reason="this user may not use SCHED_FIFO",
)
needs_locking = pytest.mark.skipif(
    SANITIZED or not int(status("self", "CapEff"), 16) >> CAP_IPC_LOCK & 1,
    reason="it takes CAP_IPC_LOCK, and AddressSanitizer ignores mlockall",
)


class Treatment(NamedTuple):
    cpus: str = status("self", "Cpus_allowed_list")
    priority: int = 0
    policy: int = os.SCHED_OTHER
    locked: bool = False


def treatment(pid):
    priority, policy = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[37:39]
    locked = status(pid, "VmLck") != "0"
    return Treatment(status(pid, "Cpus_allowed_list"), int(priority), int(policy), locked)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (("--cpu", CPU), Treatment(cpus=str(CPU))),
        pytest.param(
            ("--priority", 3), Treatment(priority=3, policy=os.SCHED_FIFO), marks=needs_priority
        ),
        pytest.param(("--lock-memory",), Treatment(locked=True), marks=needs_locking),
    ],
)
def test_an_option_applies_to_the_kernel_and_to_no_other_process(yoke, flags, expected):
    scene = {"objects": {"box": cube(sensors={"eye": {"type": "camera"}})}}
    run = yoke.start(scene, *flags, "--with", "echo $$; exec sleep 100")
    command, state = int(run.stdout.readline()), yoke.dump()
    (adapter,) = (participant["pid"] for participant in state["participants"])
    wait_until(lambda: treatment(state["pid"]) == expected)
    assert [treatment(pid) for pid in (run.pid, adapter, command)] == [Treatment()] * 3


@needs_locking
def test_the_whole_segment_is_locked(yoke):
    yoke.start(wheel(yoke), "--lock-memory")
    maps = Path(f"/proc/{yoke.dump()['pid']}/smaps").read_text()
    parts = re.findall(rf"{yoke.name}\nSize: +(\d+).*?Rss: +(\d+).*?VmFlags:(.*?)\n", maps, re.S)
    locked = 1024 * sum(int(resident) for _, resident, flags in parts if "lo" in flags.split())
    # The copies of the model's files lie after the mapping, and no step touches them. Nor does one
    # touch the robot's description, which takes a page among the meshes.
    file = yoke.segment.stat()
    copies = file.st_size - 1024 * sum(int(size) for size, _, _ in parts)
    assert locked == 512 * file.st_blocks - 4096 * (-(-copies // 4096) + 1) < 18e6


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (("--cpu", 5000), "--cpu is 5000; expected 0 to "),
        (("--priority", 0), "--priority is 0; expected 1 to 99"),
        (("--priority", 100), "--priority is 100; expected 1 to 99"),
        (
            ("--priority", 7),
            "RLIMIT_RTPRIO (`ulimit -r`) is 0; raise it to 7, or grant CAP_SYS_NICE",
        ),
        pytest.param(
            ("--lock-memory",),
            "RLIMIT_MEMLOCK (`ulimit -l`) is 64 KiB; make it unlimited, or grant CAP_IPC_LOCK",
            marks=pytest.mark.skipif(SANITIZED, reason="AddressSanitizer ignores mlockall"),
        ),
    ],
)
def test_what_cannot_be_had_is_refused_before_anything_starts(yoke, flags, complaint):
    command = yoke.command("run", yoke.scene(wheel(yoke)), *flags, "--", "touch", "started")
    assert complaint in yoke.execute(*NO_RIGHTS, *command, status=2).stderr
    assert not yoke.segment.exists()
    assert not (yoke.folder / "started").exists()


def cpu_seconds(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


@needs_priority
def test_the_kernel_sleeps_for_a_controller_on_its_own_core(yoke):
    """To wait awake would be in vain there, and would take two milliseconds a step."""
    yoke.start(wheel(yoke), "--cpu", CPU, "--priority", 1)
    kernel = yoke.dump()["pid"]
    controller = Puppet(yoke, "robot", prefix=("taskset", "--cpu-list", CPU))
    before = cpu_seconds(kernel)
    assert controller("step", 2000).step == 2000
    assert cpu_seconds(kernel) - before < 2000 * (1e-3 if SANITIZED else 150e-6)


@needs_priority
def test_a_kernel_that_cannot_keep_up_shares_its_core_until_it_can(yoke):
    yoke.start(wheel(yoke), "--mode", "realtime", "--rtf", 1e6, "--cpu", CPU, "--priority", 1)
    kernel = yoke.dump()["pid"]
    wait_until(lambda: treatment(kernel).policy == os.SCHED_OTHER)
    Physics(yoke, prefix=("taskset", "--cpu-list", CPU)).set("real_time_factor", [0.1])
    wait_until(lambda: treatment(kernel) == Treatment(str(CPU), 1, os.SCHED_FIFO))


@needs_priority
def test_a_recording_replays_without_the_rights_that_its_run_had(yoke):
    flags = "--steps", 50, "--cpu", CPU, "--priority", 1, "--record", "run.mcap"
    run = yoke.start(wheel(yoke), *flags)
    Puppet(yoke, "robot")("step", 50, expect=None)
    assert run.wait(timeout=60) == 0
    yoke.execute(*NO_RIGHTS, *yoke.command("replay", "run.mcap"))
