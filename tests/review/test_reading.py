"""How the commands read a file, whatever it holds."""

import codecs
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamt_datahub.datahub import jsonfile
from streamt_datahub.datahub.canonical import canonical_bytes
from tests.review.support import SHOP, codes, job_urn, proposals, source, topic_urn
from tests.support import posix_only, streamt_process

CLEAN = canonical_bytes(proposals(*SHOP, source("é", "e", "한글 😀")))
TEXT = CLEAN.decode()

OTHER_COMMANDS = [
    ["diff", "bad.json", "catalog.json"],
    ["diff", "catalog.json", "bad.json"],
    ["select", "bad.json", "--jobs-only"],
    ["graph", "bad.json"],
]

SAVED_AS = {
    "byte order mark": codecs.BOM_UTF8 + CLEAN,
    "UTF-16,": codecs.BOM_UTF16_LE + TEXT.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16, not": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    "UTF-16-LE": TEXT.encode("utf-16-le"),
    "CRLF": CLEAN.replace(b"\n", b"\r\n"),
    "spacing": CLEAN.rstrip(),
    "escapes": json.dumps(json.loads(CLEAN), indent=2).encode() + b"\n",
}

MALFORMED = {
    "empty": (b" \n", "line 2, column 1", "empty"),
    "cut short": (b'[{"a": 1', "line 1, column 9", "cut short"),
    "cut in a string": (b'[{"a', "line 1, column 3", "cut short"),
    "two arrays": (b"[]\n[]", "line 2, column 1", "more text follows"),
    "merge conflict": (b"[\n<<<<<<< HEAD\n]", "line 2, column 1", "merge conflict"),
    "Git LFS": (
        b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n",
        "$",
        "Git LFS pointer",
    ),
    "comment": (b"// note\n[]", "line 1, column 1", "no comments"),
    "fence": (b"```json\n[]\n```", "line 1, column 1", "Markdown fence"),
    "captured warning": (b"[]\nWARNING: W115", "line 2, column 1", "standard error"),
    "trailing comma": (b"[1, ]", "line 1, column", "no comma before"),
    "missing comma": (b'["a,]" 2]', "line 1, column 8", "expecting ','"),
    "Latin-1": (b'[\n"caf\xe9"]', "line 2", "not valid UTF-8"),
    "half a UTF-16 unit": ("[\n]".encode("utf-16") + b"\n", "line 2", "not valid UTF-16"),
    "encoded surrogate": (b'["\xed\xa0\x80"]', "line 1", "not valid UTF-8"),
    "escaped surrogate": (b'[0, {"a": ["\\ud800"]}]', "$[1].a[0]", "lone surrogate"),
    "surrogate in a key": (b'[{"\\uDFFF": 1}]', "$[0]['\\udfff']", "lone surrogate"),
    "repeated key": (b'[[], {"a": {"b": 1, "c": 1, "c": 1}}]', "$[1].a", "'c' is repeated"),
    "NaN": (b"NaN", "$", "NaN is not"),
    "infinity": (b'{"a b": -Infinity}', "$['a b']", "-Infinity is not"),
    "huge integer": (b"[" + b"9" * 100_000 + b"]", "$[0]", "more than 20 digits"),
    "deep arrays": (b"[" * 500_000 + b"]" * 500_000, "$", "nested too deeply"),
    "deep objects": (b'{"a":' * 500_000, "$", "nested too deeply"),
}


@pytest.mark.parametrize("cause", SAVED_AS)
def test_another_encoding_or_layout_means_the_same_and_is_named(desk, cause):
    content = SAVED_AS[cause]
    result = desk.check(content)
    assert (result["exit"], codes(result["warnings"])) == (0, ["not-canonical"])
    assert cause in result["warnings"][0]["message"]
    assert desk.diff(CLEAN, content)["exit"] == 0
    for command, *options in ["graph"], ["select", "--skip-inputs"]:
        assert desk.run(command, "new.json", *options) == desk.run(command, "old.json", *options)


@pytest.mark.parametrize("name", MALFORMED)
def test_malformed_json_is_a_finding_of_check_and_stops_the_others(desk, name):
    content, place, cause = MALFORMED[name]
    desk.save(CLEAN)
    result = desk.envelope("check", desk.save(content, "bad.json"))
    assert (result["exit"], codes(result["errors"])) == (1, ["malformed-json"])
    assert result["errors"][0]["location"].startswith(place)
    assert cause in result["errors"][0]["message"]
    for command in OTHER_COMMANDS:
        outcome = desk.run(*command)
        assert (outcome.status, outcome.stdout) == (2, b"")
        assert outcome.stderr.decode().startswith(f"ERROR: malformed-json bad.json: {place}")


@pytest.mark.parametrize("command", [["check", "catalog.json", "bad.json"], *OTHER_COMMANDS])
@pytest.mark.parametrize("is_folder", [False, True])
def test_a_file_that_cannot_be_opened_stops_every_command(desk, command, is_folder):
    desk.save(CLEAN)
    if is_folder:
        (desk.folder / "bad.json").mkdir()
    outcome = desk.run(*command)
    assert (outcome.status, outcome.stdout) == (2, b"")
    assert outcome.stderr.startswith(b"ERROR: cannot-read bad.json: ")
    result = desk.envelope(*command)
    assert (result["status"], result["data"]) == ("error", {})
    assert codes(result["errors"]) == ["cannot-read"]


@posix_only
def test_a_fifo_is_refused_without_waiting_for_a_writer(tmp_path):
    os.mkfifo(tmp_path / "pipe.json")
    done = streamt_process(tmp_path, "datahub", "check", "pipe.json", timeout=60)
    assert done.returncode == 2
    assert b"cannot-read pipe.json: is a pipe or a device" in done.stderr


def test_a_file_may_reach_the_size_limit_and_not_pass_it(desk, monkeypatch):
    monkeypatch.setattr(jsonfile, "MAX_BYTES", len(CLEAN))
    assert desk.check(CLEAN)["exit"] == 0
    result = desk.check(CLEAN + b"\n")
    assert (result["exit"], codes(result["errors"])) == (2, ["too-large"])


@posix_only
def test_the_limit_is_512_mib(desk):
    with open(desk.folder / "sparse.json", "wb") as file:
        file.truncate(512 * 2**20 + 1)
    assert b"536,870,913 bytes, and the limit is 536,870,912" in desk.run("graph", file.name).stderr


@pytest.mark.parametrize("command", OTHER_COMMANDS)
def test_an_invalid_export_stops_the_other_commands(desk, command):
    desk.save(CLEAN)
    desk.save(CLEAN.replace(b"UPSERT", b"DELETE", 3), "bad.json")
    outcome = desk.run(*command)
    assert (outcome.status, outcome.stdout) == (2, b"")
    assert outcome.stderr == (
        b"ERROR: invalid-export bad.json: wrong-value at $[0].changeType: must be UPSERT; "
        b"`streamt-datahub check` lists 2 more errors\n"
    )


def added(entity_type, urn, aspect_name):
    proposal = {"entityType": entity_type, "entityUrn": urn, "aspectName": aspect_name}
    return [*json.loads(CLEAN), {**proposal, "changeType": "UPSERT", "aspect": {"json": {}}}]


@pytest.mark.parametrize(
    "document",
    [
        added("dataset", topic_urn("priced"), "globalTags"),
        added("dataJob", job_urn("absent"), "status"),
        added("tag", "urn:li:tag:pii", "tagKey"),
    ],
)
def test_an_aspect_outside_the_specification_stops_neither_diff_nor_graph(desk, document):
    assert desk.diff(CLEAN, document)["exit"] == 0
    assert desk.run("graph", "new.json").stdout == desk.run("graph", "old.json").stdout != b""
    assert codes(desk.check(document)["errors"]) == ["wrong-value"]
    assert desk.run("select", "new.json", "--jobs-only").status == 2


@pytest.mark.parametrize(
    ("right", "wrong"), [(b'"dataJob"', b'"datajob"'), (b"dataJobInputOutput", b"dataJobIO")]
)
def test_a_misspelt_name_is_no_other_aspect(desk, right, wrong):
    assert codes(desk.diff(CLEAN, CLEAN.replace(right, wrong))["errors"]) == ["invalid-export"]


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**64), 2**64) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


@settings(derandomize=True, deadline=None, database=None)
@given(JSON_VALUES, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.booleans())
def test_well_formed_json_is_read_as_it_was_written(value, encoding, ensure_ascii):
    content = json.dumps([value], ensure_ascii=ensure_ascii).encode(encoding)
    assert jsonfile.parse_json(content) == [value]
