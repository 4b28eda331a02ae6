import json

from streamt_datahub.datahub import patches
from streamt_datahub.datahub.validate.built.patches import read_owner_slot, read_tag_slot

FLOW = "urn:li:dataFlow:(streamt,a/b~1,PROD)"
TAG, OWNER = "urn:li:tag:é/x", "urn:li:corpuser:ann"


def test_a_slot_escapes_the_flow_in_its_path_alone_and_reads_back():
    tags, owners = (
        each["aspect"]["value"]
        for each in (
            patches.tag_slot("dataset", "u", FLOW, (TAG,)),
            patches.owner_slot("dataset", "u", FLOW, (OWNER,)),
        )
    )
    [operation] = json.loads(tags)["patch"]
    assert operation["path"] == "/tags/urn:li:dataFlow:(streamt,a~1b~01,PROD)"
    assert operation["value"][TAG]["attribution"]["source"] == FLOW
    assert tags.isascii()
    assert (read_tag_slot(tags), read_owner_slot(owners)) == ((FLOW, (TAG,)), (FLOW, (OWNER,)))
