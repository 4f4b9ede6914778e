"""What the tests of several adapters share."""

import numpy as np
import pytest


@pytest.fixture
def rotation():
    """The matrix of Rz(yaw) Ry(pitch) Rx(roll)."""

    def about(axis, angle):
        cross = np.cross(np.eye(3), np.eye(3)[axis])
        return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross

    return lambda roll, pitch, yaw: about(2, yaw) @ about(1, pitch) @ about(0, roll)
