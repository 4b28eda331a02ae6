"""Random changes of schemas through Avro's Java library and through us: the same verdicts."""

import os
import random
from collections import Counter
from unittest import mock

import pytest

from oracle.connect import run_schemas
from streamt_datahub.base.errors import Place
from streamt_datahub.review import avro_compatibility
from streamt_datahub.schemas.avro import AvroReader
from streamt_datahub.schemas.errors import UnreadableError
from streamt_datahub.schemas.files import SchemaFolder, SchemaText
from tests.oracle.connect import schemas as generate

SEED, CHANGES = int(os.environ.get("ORACLE_SEED", "19")), 3000


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    """Each question, the two schemas as we read them, and Java's answer."""
    chance = random.Random(SEED)
    questions = [generate.question(chance) for _ in range(CHANGES)]
    ours = [
        [read(tmp_path_factory.getbasetemp(), e[side]) for side in ("old", "new")]
        for e in questions
    ]
    return list(zip(questions, ours, run_schemas(questions), strict=True))


def read(root, texts):
    *others, own = texts
    (folder := root / f"files-{len(others)}").mkdir(exist_ok=True)
    for number, text in enumerate(others):
        (folder / f"{number}.avsc").write_text(text)
    try:
        return AvroReader(SchemaFolder(folder, root)).read(SchemaText(own, Place("")), set())
    except UnreadableError:
        return None


def our_verdict(old, new):
    if not (old and new):
        return "refused"
    pairs = (old, new), (new, old)
    return tuple(not any(avro_compatibility.find_conflicts(*pair)) for pair in pairs)


def their_verdict(answer):
    return "refused" if "refused" in answer else (answer["old_reads_new"], answer["new_reads_old"])


def disagreements(asked):
    return [
        (question, our_verdict(*ours), answer)
        for question, ours, answer in asked
        if our_verdict(*ours) != their_verdict(answer)
    ]


def test_avro_agrees_with_each_verdict(asked):
    counts = Counter(their_verdict(answer) for *_, answer in asked)
    print(counts)
    assert disagreements(asked)[:1] == []
    assert len(counts) == 5
    assert min(counts.values()) >= CHANGES // 50


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("_PROMOTIONS", {}),
        ("_short", lambda name: name),
        ("_compare", lambda pair: ()),
    ],
)
def test_a_fault_in_our_rules_is_found(asked, name, fault):
    with mock.patch.object(avro_compatibility, name, fault):
        assert disagreements(asked)
