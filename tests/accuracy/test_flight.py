"""The experiments of docs/accuracy.md in the air."""

import pytest

NAMES = "terminal_velocity", "glide", "stall", "against_jsbsim", "propeller"


@pytest.mark.parametrize("name", NAMES)
def test_it_is_within_its_tolerance(name, engine, tmp_path):
    from accuracy import flight

    readings = getattr(flight, name)(engine, tmp_path)
    assert readings and [x for x in readings if not x.holds] == []
