"""`verify` notices a wrong answer, and an answer that was never given."""

import json

import pytest

from tests.oracle.support import oracle, write


def platform(name, **answer):
    return {"kind": "dataPlatform", "platform": name, **answer}


def lines(*answers):
    return "".join(json.dumps(answer) + "\n" for answer in answers)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verify")
    corpus, inputs = folder / "corpus", folder / "inputs"
    write(corpus / "valid/topic/forgotten/case.json", "{}")
    vectors = [platform("a(", urn="urn:li:dataPlatform:a("), platform("", refused="blank")]
    write(corpus / "urns/table.json", json.dumps(vectors))
    write(inputs / "fabrics.json", '["PROD"]')
    write(inputs / "vectors.jsonl", lines(platform("a(", urn="urn:li:dataPlatform:a%28")))
    write(inputs / "sweep.jsonl", lines(platform(" !", urn="urn:li:dataPlatform: !")))
    random = lines(
        platform("a,b", urn="urn:li:dataPlatform:a%2cb"),
        platform("fine", refused="too-long"),
        platform("\U0001f600" * 13, urn="urn:li:dataPlatform:" + "\U0001f600" * 13),
        platform("a\tb", refused="blank"),
    )
    write(inputs / "random.jsonl", random)
    inner = {"type": "record", "name": "B", "fields": [{"name": "b", "type": "int"}]}
    schema = {"type": "record", "name": "A", "fields": [{"name": "a", "type": inner}]}
    write(inputs / "avro.jsonl", lines({"schema": schema, "paths": ["a"]}))
    write(folder / "site/Stow_Away-1.0.dist-info/METADATA", "Name: Stow_Away\nVersion: 1.0\n")
    evidence = folder / "evidence.json"
    paths = ["--corpus", corpus, "--inputs", inputs, "--evidence", evidence]
    return oracle("verify", *paths, PYTHONPATH=str(folder / "site")), evidence


def test_a_disagreement_fails_and_leaves_no_evidence(run):
    done, evidence = run
    assert done.returncode == 1, done.stderr
    assert not evidence.exists()


@pytest.mark.parametrize(
    "printed",
    [
        "pins: stow-away==1.0 is not in requirements.txt",
        '"UAT"]\n    ours: ["PROD"]',
        "FAILED valid/topic/forgotten\n  coverage: this case was not exported",
        'FAILED urns/table.json, as written\n  urn: dataPlatform of {"platform": "a("}',
        'FAILED urns/table.json\n  coverage: no answer for dataPlatform of {"platform": ""}',
        "coverage: dataPlatform platform never held 1,111,997 scalars, from U+0022",
        'SDK:  "urn:li:dataPlatform:a%2Cb"\n    ours: "urn:li:dataPlatform:a%2cb"',
        'SDK:  "urn:li:dataPlatform:fine"\n    ours: "refused: too-long"',
        'SDK:  "refused: too-long"\n    ours: "urn:li:dataPlatform:',
        'SDK:  "refused: control"\n    ours: "refused: blank"',
        "coverage: 2 distinct URNs of 100,000",
        'SDK:  ["a", "a.b"]\n    ours: ["a"]',
        "coverage: 1 Avro schemas of 300",
    ],
)
def test_each_fault_is_reported(run, printed):
    assert printed in run[0].stdout
