"""Every golden of the corpus, on DataHub's registry, schemas and patch engine."""

import json

from streamt_conformance.corpus import Subcommand
from tests.oracle.server.support import NEWER_FIELDS, unordered


def test_the_goldens_of_every_command_that_writes_proposals_are_judged(cases, golden_catalogs):
    stored = {cases[name].command for name, each in golden_catalogs.items() if each["aspects"]}
    assert stored == {each for each in Subcommand if each.golden_file == "expected.json"}


def test_the_aspects_of_format_2_are_judged(golden_catalogs):
    entities = [
        each for catalog in golden_catalogs.values() for each in catalog["aspects"].values()
    ]
    assert {"assertionInfo", "dataPlatformInfo", "domains", "inputFields"} < set().union(*entities)


def test_nothing_is_refused_but_a_long_urn(golden_catalogs):
    """test_long_urns.py shows that `check` warns of each of those."""
    refused = [
        (name, refusal)
        for name, catalog in golden_catalogs.items()
        for refusal in catalog["refused"]
        if refusal["check"] != "length"
    ]
    assert refused == []


def test_the_schemas_know_every_field_but_those_newer_than_the_jar(golden_catalogs):
    assert {field for each in golden_catalogs.values() for field in each["unknown"]} == NEWER_FIELDS


def attributed_entries(text):
    """The tags and owners in JSON text, at whatever depth."""
    objects = []
    json.loads(text, object_hook=lambda each: objects.append(each) or each)
    return unordered(each for each in objects if "attribution" in each)


def test_every_tag_and_owner_in_a_patch_is_stored(goldens, golden_catalogs):
    count = 0
    for name, proposals in goldens.items():
        stored = golden_catalogs[name]["aspects"]
        for each in proposals:
            if each["changeType"] == "PATCH" and each["entityUrn"] in stored:
                sent = attributed_entries(each["aspect"]["value"])
                kept = json.dumps(stored[each["entityUrn"]][each["aspectName"]])
                assert attributed_entries(kept) == sent, name
                count += len(sent)
    assert count > 0
