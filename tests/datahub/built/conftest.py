import pytest

from streamt_datahub.datahub import patches
from streamt_datahub.datahub.validate.built.patches import read_owner_slot, read_tag_slot


@pytest.fixture(autouse=True)
def empty_caches():
    """An answer that an earlier test left would hide a fault in the code that computes it."""
    for cached in (patches._tag_slot, patches._owner_slot, read_tag_slot, read_owner_slot):
        cached.cache_clear()
