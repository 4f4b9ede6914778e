"""The caps bite, or the tests of limits would show nothing."""

import sys

import pytest

from caps import SANITIZED, capped, cost

pytestmark = pytest.mark.skipif(SANITIZED, reason="those caps bind only sanitized programs")


def test_memory_is_measured_and_capped(yoke):
    hungry = (sys.executable, "-c", "b'x' * (100 << 20)")
    assert 100 < cost(yoke, *hungry).megabytes < 150
    assert cost(yoke, "true").megabytes < 10
    assert "MemoryError" in capped(yoke, *hungry, status=1, megabytes=80).stderr


def test_time_is_capped(yoke):
    with pytest.raises(AssertionError, match="out of CPU time"):
        capped(yoke, "timeout", "100", "sh", "-c", "while :; do :; done", seconds=1)
