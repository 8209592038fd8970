import pytest

from tests.server.service import running


@pytest.fixture(scope="session")
def service():
    with running() as service:
        yield service
