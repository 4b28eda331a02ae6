"""`diff` must list what Flink planned before a random change and refuses after it, and no more."""

import json
from collections import Counter
from typing import NamedTuple

import pytest

from tests.oracle.flink.changes import change
from tests.oracle.flink.teams import for_flink, generate, write
from tests.oracle.flink.workspaces import judge, seeds
from tests.support import streamt

SEEDS = seeds(600)
CHANGES_OF_A_WORKSPACE = 10
# Where the law lets a reader be. One that is downstream of a broken job may be anywhere.
BROKEN, LISTED, SOUND = {"breaks"}, {"breaks", "may_break"}, {"may_break", None}


class Trial(NamedTuple):
    seed: int
    edits: list
    # By project and name: where each reader must be, and where `diff` has it.
    expected: dict
    reported: dict


def expectations(old, new, edits, before, after):
    """Where each model, exposure and test must be listed, by Flink's two verdicts."""

    def is_retyped(project, name, only=None):
        """Whether a column or field has another type. A ROW with other fields is still a ROW."""
        was = before["types"].get(old.topic(project, name), {})
        now = after["types"].get(new.topic(project, name), {})
        if only:
            return any(was.get(each) != now.get(each) for each in only)
        return any(was[p].split("ROW<")[0] != now[p].split("ROW<")[0] for p in was.keys() & now)

    def lacks(project, name, columns):
        return not after["types"].get(new.topic(project, name), {}).keys() >= set(columns)

    def is_unlinked(project, name):
        """Whether only the reader's new datahub.yml parts it from a writer that is still there."""
        writer = new.nodes.get(name)
        has_moved = old.instances.get(project) != new.instances.get(project)
        return writer and has_moved and new.topic(project, name) not in written | sources

    sources = for_flink(new)["topics"].keys()
    written = {model["topic"] for model in for_flink(new)["models"]}
    for name, node in new.nodes.items():
        project = node.project
        if not (verdict := after["models"].get(new.topic(project, name))):
            continue
        has_new_types = ("retype an output", name) in edits or any(
            is_retyped(project, each) for each in node.inputs
        )
        is_open = any(
            new.is_open(each) and (node.kind, new.nodes[each].kind) != ("flink", "declared")
            for each in node.inputs
        )
        is_in_doubt = has_new_types or is_open or any(is_unlinked(project, n) for n in node.inputs)
        if verdict["objection"]:
            # Nothing tells that an open topic lacks a name which is read for the first time.
            if not is_open or node.sql == old.nodes[name].sql:
                yield (project, name), LISTED if is_in_doubt else BROKEN
        elif node.contract and lacks(project, name, node.contract):
            if not new.is_open(name):
                yield (project, name), BROKEN
        elif not has_new_types and not (node.contract and is_retyped(project, name, node.contract)):
            yield (project, name), SOUND
    for name, check in new.checks.items():
        project, topic = check.project, new.topic(check.project, check.target)
        if topic in written and topic not in after["types"]:
            continue
        if not lacks(project, check.target, check.columns):
            yield (project, name), SOUND
        elif is_unlinked(project, check.target):
            yield (project, name), LISTED
        elif topic not in written or not new.is_open(check.target):
            yield (project, name), BROKEN
        elif check == old.checks[name]:
            yield (project, name), LISTED


def reported(folder, old, new):
    write(old, folder / "old")
    write(new, folder / "new")
    done = streamt(folder, "datahub", "diff", "old", "new", "--fail-on=breaking", "-o", "json")
    data = json.loads(done.stdout)["data"]
    assert data, done.stdout
    assert done.status == bool(data["breaks"]), done.stdout
    return {
        (each["reader"]["catalog_id"], each["reader"]["name"]): key
        for key in ("may_break", "breaks")
        for each in data[key]
    }


def violations(trial):
    for reader, allowed in trial.expected.items():
        if (found := trial.reported.get(reader)) not in allowed:
            fault = "false break" if allowed is SOUND else "miss"
            yield f"{fault}: seed {trial.seed} {trial.edits}: {reader} is in {found}"


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    olds = {seed: generate(seed // CHANGES_OF_A_WORKSPACE) for seed in SEEDS}
    changed = {seed: change(old, seed) for seed, old in olds.items()}
    questions = {f"{seed} old": for_flink(old) for seed, old in olds.items()}
    questions |= {f"{seed} new": for_flink(new) for seed, (new, _) in changed.items()}
    verdicts = judge(tmp_path_factory.mktemp("breaks"), questions)
    found = []
    for seed, (new, edits) in changed.items():
        before, after = verdicts[f"{seed} old"], verdicts[f"{seed} new"]
        if not any(model["objection"] for model in before["models"].values()):
            expected = dict(expectations(olds[seed], new, edits, before, after))
            listed = reported(tmp_path_factory.mktemp(f"seed{seed}-"), olds[seed], new)
            found.append(Trial(seed, edits, expected, listed))
    return found


def test_no_break_is_missed_and_none_is_false(trials):
    found = [each for trial in trials for each in violations(trial)]
    assert not found, "\n".join(found)


def test_enough_changes_break_something_and_enough_do_not(trials):
    breaking = [t for t in trials if any(each is not SOUND for each in t.expected.values())]
    readers = Counter(" or ".join(sorted(map(str, e))) for t in trials for e in t.expected.values())
    print(f"{len(trials)} changes, {len(breaking)} breaking; readers: {dict(readers)}")
    assert len(trials) >= 0.9 * len(SEEDS)
    assert 0.3 * len(trials) <= len(breaking) <= 0.7 * len(trials)
    verbs = {kind.split()[0] for trial in trials for kind, _ in trial.edits}
    assert {t.edits[0][0].split()[0] for t in breaking if len(t.edits) == 1} == verbs
    broken = {name[0] for t in trials for (_, name), e in t.expected.items() if e is BROKEN}
    assert broken == {"m", "e", "t"}  # Models, exposures and tests.


@pytest.mark.parametrize(
    ("fault", "gate"),
    [
        ("miss", lambda trial: {}),
        ("miss", lambda trial: dict.fromkeys(trial.reported, "may_break")),
        ("miss", lambda trial: {k: v for k, v in trial.reported.items() if v == "breaks"}),
        ("miss", lambda trial: dict(list(trial.reported.items())[:1])),
        ("false break", lambda trial: dict.fromkeys(trial.reported, "breaks")),
    ],
    ids=["silent", "never-certain", "silent-in-doubt", "first-reader-only", "always-certain"],
)
def test_a_wrong_gate_is_noticed(trials, fault, gate):
    found = [each for t in trials for each in violations(t._replace(reported=gate(t)))]
    assert any(each.startswith(fault) for each in found)
