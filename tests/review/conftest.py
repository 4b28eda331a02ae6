import pytest

from tests.review.support import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
