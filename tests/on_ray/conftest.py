import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def own_network():
    if not os.environ.get("COARM_RAY_TESTS"):
        pytest.skip("Ray probes the network, so these tests run in one of their own: use .ci/ray")
