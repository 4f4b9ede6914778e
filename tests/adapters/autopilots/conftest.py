"""`connect` gives a stand-in for the autopilot of a participant such as "px4/drone"."""

import pytest

from autopilots import ArduPilot, Px4, address_of


@pytest.fixture
def connect(yoke):
    made = []

    def make(participant):
        kind = Px4 if participant.startswith("px4") else ArduPilot
        made.append(kind(address_of(yoke, participant)))
        return made[-1]

    yield make
    for stand_in in made:
        stand_in.close()
