"""OLD, `retire OLD NEW`, NEW leaves what NEW alone leaves, and erases nothing of other writers."""

import json
from collections import Counter
from dataclasses import replace

import pytest

from tests.oracle.server.histories import history
from tests.oracle.server.other_writers import CRAWL, SEED_FILE
from tests.oracle.server.support import NEWER_FIELDS, ingest, upsert
from tests.publish.support import NEVER_RETIRED, facts

SEEDS = range(60)
# For the checks that ingest a history many times over.
FEW_SEEDS = SEEDS[:12]


def facts_of(catalog):
    assert catalog["refused"] == []
    return facts(catalog["aspects"])


def sequence(releases, only_last=False, times=1):
    last = {release.project: release for release in releases}
    files = [SEED_FILE]
    for release in releases:
        files += [CRAWL] * release.crawl_first
        if not only_last:
            files += [release.retirement] * times + [release.proposals] * times
        elif release is last[release.project]:
            files.append(release.proposals)
    return files


def property_writes(releases, plain):
    for release in (each for each in releases if each.plain == plain):
        for proposal in release.proposals:
            if proposal["aspectName"] == "datasetProperties":
                yield release.project, proposal["entityUrn"], proposal["aspect"]


def contested(releases):
    """The properties that both projects patch. The last writer wins, also when it removes."""
    writes = {
        (project, urn, operation["path"])
        for project, urn, aspect in property_writes(releases, plain=False)
        for operation in json.loads(aspect["value"])
    }
    return {place for place, count in Counter(write[1:] for write in writes).items() if count > 1}


def breaches(releases, after, new_alone, seeded):
    """The facts that break the law, by the way in which they break it."""
    # A plain export replaces a topic's properties, and promises nothing about them.
    replaced = {urn for _, urn, _ in property_writes(releases, plain=True)}
    shared = contested(releases)
    differences = {
        "stale": (each for each in after - new_alone if each[1] not in NEVER_RETIRED),
        "missing": (each for each in new_alone - after if (each[0], each[2]) not in shared),
        "erased": seeded - after,
    }
    return {
        (kind, *fact)
        for kind, found in differences.items()
        for fact in found
        if not (fact[1] == "datasetProperties" and fact[0] in replaced)
    }


def dropping(aspect, files):
    def fault(release):
        kept = [each for each in getattr(release, files) if each["aspectName"] != aspect]
        return replace(release, **{files: kept})

    return fault


def editing(edit):
    return lambda release: replace(release, proposals=[edit(each) for each in release.proposals])


def upserting(aspect, value):
    return editing(
        lambda p: upsert(p["entityUrn"], aspect, value) if p["aspectName"] == aspect else p
    )


# A wrong build or `retire`, and a breach that it must cause: its kind and aspect.
FAULTS = {
    "retire removes no job": (dropping("status", "retirement"), "stale", "dataJobInfo"),
    "retire leaves tags": (dropping("globalTags", "retirement"), "stale", "globalTags"),
    "retire leaves owners": (dropping("ownership", "retirement"), "stale", "ownership"),
    "retire leaves descriptions": (
        dropping("datasetProperties", "retirement"),
        "stale",
        "datasetProperties",
    ),
    "retire leaves domains": (dropping("domains", "retirement"), "stale", "domains"),
    "a job that returns stays deleted": (dropping("status", "proposals"), "missing", "dataJobInfo"),
    "tags are upserted": (upserting("globalTags", {"tags": []}), "erased", "globalTags"),
    "owners are upserted": (upserting("ownership", {"owners": []}), "erased", "ownership"),
    "properties are upserted": (
        upserting("datasetProperties", {"customProperties": {}}),
        "erased",
        "datasetProperties",
    ),
}


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    return {seed: history(seed, folder) for seed in SEEDS}


@pytest.fixture(scope="module")
def seen(histories):
    sequences = {"seeded": [SEED_FILE]}
    for seed, releases in histories.items():
        sequences[seed, "after"] = sequence(releases)
        sequences[seed, "new alone"] = sequence(releases, only_last=True)
    for seed in FEW_SEEDS:
        sequences[seed, "twice"] = sequence(histories[seed], times=2)
        for name, (fault, _, _) in FAULTS.items():
            sequences[seed, name] = sequence([fault(release) for release in histories[seed]])
    catalogs = ingest(sequences)
    assert {field for each in catalogs.values() for field in each["unknown"]} == NEWER_FIELDS
    return {key: facts_of(catalog) for key, catalog in catalogs.items()}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_history_leaves_what_its_last_files_leave_alone(histories, seen, seed):
    after, new_alone = seen[seed, "after"], seen[seed, "new alone"]
    assert breaches(histories[seed], after, new_alone, seen["seeded"]) == set()


@pytest.mark.parametrize("seed", FEW_SEEDS)
def test_ingesting_each_file_twice_equals_ingesting_it_once(seen, seed):
    assert seen[seed, "twice"] == seen[seed, "after"]


@pytest.mark.parametrize("name", FAULTS)
def test_a_wrong_file_breaks_the_law(histories, seen, name):
    found = {
        (kind, aspect)
        for seed in FEW_SEEDS
        for kind, _, aspect, *_ in breaches(
            histories[seed], seen[seed, name], seen[seed, "new alone"], seen["seeded"]
        )
    }
    assert FAULTS[name][1:] in found


def test_both_exceptions_to_the_law_occur(histories, seen):
    removed_by_the_other_project = left_by_a_plain_export = False
    for seed, releases in histories.items():
        after, new_alone = seen[seed, "after"], seen[seed, "new alone"]
        if any(release.plain for release in releases):
            left_by_a_plain_export |= any(fact[2] == "/description" for fact in after - new_alone)
        else:
            removed_by_the_other_project |= bool(new_alone - after)
    assert removed_by_the_other_project
    assert left_by_a_plain_export
