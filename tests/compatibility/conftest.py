"""Each folder here is what one release wrote and offered. write_release.py makes them."""

import pytest
from releases import RELEASES


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param
