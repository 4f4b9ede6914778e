import pytest

from caps import SANITIZED


def pytest_runtest_setup():
    if SANITIZED:
        pytest.skip("only a plain build is installed")
