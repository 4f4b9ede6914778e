"""Runs a command under caps on memory and CPU time, and says what it used of each."""

import os
import signal
import tempfile
from typing import NamedTuple

from harness import KERNEL

SANITIZED = b"__asan_init" in KERNEL.read_bytes()
SANITIZED_SLOWNESS = 6
SPARE_IMAGE_MEGABYTES = 256  # of addresses with no pages, in each mapping of a segment


class Cost(NamedTuple):
    returncode: int
    stdout: str
    stderr: str
    seconds: float  # of CPU, with those of the children that it waited for
    megabytes: float  # the peak resident memory of the largest of those processes


def cost(yoke, *command, status=0, **options):
    """As yoke.execute. GNU time measures, since a child of Python inherits Python's peak."""
    with tempfile.NamedTemporaryFile("r") as figures:
        timed = ("time", "--quiet", "--format=%U %S %M", f"--output={figures.name}", *command)
        done = yoke.execute(*timed, status=None, errors="replace", **options)
        user, system, kilobytes = map(float, figures.read().split())
    assert done.returncode != 128 + signal.SIGXCPU, f"out of CPU time: {done.stderr}"
    assert status in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
    return Cost(done.returncode, done.stdout, done.stderr, user + system, kilobytes / 1024)


def caps(megabytes=1024, seconds=5, mappings=0):
    """A command prefix that sets the caps.

    AddressSanitizer reserves terabytes of addresses, so there the cap is on resident memory.
    """
    if SANITIZED:
        limits = f"hard_rss_limit_mb={2 * megabytes}:max_allocation_size_mb={megabytes}"
        options = f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:{limits}"
        return "env", options, "prlimit", f"--cpu={SANITIZED_SLOWNESS * seconds}:", "--core=0"
    addresses = megabytes + mappings * SPARE_IMAGE_MEGABYTES
    return "prlimit", f"--as={addresses << 20}", f"--cpu={seconds}:", "--core=0"


def capped(yoke, *command, status=2, megabytes=1024, seconds=5, **options):
    """The Cost of a command that must end within the caps; by default, with a refusal."""
    done = cost(yoke, *caps(megabytes, seconds), *command, status=status, **options)
    assert "out of memory" not in done.stderr, done.stderr
    return done
