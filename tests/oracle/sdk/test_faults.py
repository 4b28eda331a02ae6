"""Two checks guard against faults of the SDK that no input shows, so these tests inject them."""

import json

import pytest

from tests.oracle.corruptions import PROPERTIES, find
from tests.oracle.support import payments_golden, sdk_python

PROGRAM = """
import json, sys
from unittest import mock
from oracle.sdk import isolation
isolation.isolate()
from oracle.sdk import official, parity
official._check_proposal_text = official._check_proposal_text.__wrapped__  # without its cache

def outcomes(check, subject, owner, name, spoil):
    real = getattr(owner, name)
    sound = check(subject)
    with mock.patch.object(owner, name, lambda *arguments: spoil(real(*arguments))):
        return sound, check(subject)

def urn(spoil):
    answer = {"kind": "dataPlatform", "platform": "Kafka", "urn": "urn:li:dataPlatform:Kafka"}
    return outcomes(parity.check_answer, answer, parity.Urn, "from_string", spoil)

def wire(spoil):
    reader = official.avro.io.DatumReader
    return outcomes(official.check_proposal, json.loads(sys.argv[1]), reader, "read", spoil)

def with_aspect(**fields):
    return lambda datum: datum | {"aspect": datum["aspect"] | fields}

print(json.dumps({
    "printed otherwise": urn(lambda parsed: type(parsed)("kafka")),
    "another kind": urn(lambda parsed: mock.Mock(entity_type="tag", __str__=lambda _: str(parsed))),
    "URN cut short": wire(lambda datum: datum | {"entityUrn": datum["entityUrn"][:-1]}),
    "aspect changed": wire(with_aspect(value=b'{"name": "other"}')),
    "content type lost": wire(with_aspect(contentType="text/plain")),
}))
"""


@pytest.fixture(scope="module")
def outcomes():
    done = sdk_python("-c", PROGRAM, json.dumps(find(payments_golden(), PROPERTIES)))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("fault", "check", "fragment"),
    [
        ("printed otherwise", "parse-print", 'SDK:  "dataPlatform urn:li:dataPlatform:kafka"'),
        ("another kind", "parse-print", 'SDK:  "tag urn:li:dataPlatform:Kafka"'),
        ("URN cut short", "wire", 'v1,PROD"'),
        ("aspect changed", "wire", 'SDK:  "other"'),
        ("content type lost", "wire", 'SDK:  "text/plain"'),
    ],
)
def test_a_check_passes_without_the_fault_and_fails_with_it(outcomes, fault, check, fragment):
    sound, spoiled = outcomes[fault]
    assert sound == []
    assert {problem.partition(":")[0] for problem in spoiled} == {check}
    assert fragment in "".join(spoiled)
