import json

from hypothesis import given, settings
from hypothesis import strategies as st

from streamt_datahub.datahub.validate import validate
from tests.properties.projects import dump, export_files, projects

INSTANCES = st.sampled_from([None, "main", "eu,west"])


@given(projects(), INSTANCES)
def test_every_export_is_valid(project, instance):
    result = export_files(dump(project), kafka_platform_instance=instance)
    assert validate(json.loads(result.content)) == []


def corruptions(value, key=None):
    """Every value that differs from this one by one structural edit, at any depth."""
    yield from (other for other in (None, 1, True, "x", [], {}) if type(other) is not type(value))
    if isinstance(value, str):
        yield from ("", "\x00" + value)
        if key not in ("name", "description"):
            yield value + "x"
    elif isinstance(value, list):
        yield [*value, "x"]
        for at, item in enumerate(value):
            yield [*value[: at + 1], *value[at:]]
            if at:
                yield [*value[: at - 1], item, value[at - 1], *value[at + 1 :]]
            yield from ([*value[:at], bad, *value[at + 1 :]] for bad in corruptions(item))
    elif isinstance(value, dict):
        yield {**value, "extra": "x"}
        for member, item in value.items():
            if member not in ("description", "streamt.contract.status"):
                yield {other: value[other] for other in value if other != member}
            yield from ({**value, member: bad} for bad in corruptions(item, member))


@settings(max_examples=settings().max_examples // 10)
@given(projects(), INSTANCES)
def test_every_structural_corruption_is_found(project, instance):
    proposals = export_files(dump(project), kafka_platform_instance=instance).proposals
    verdicts = [(bool(validate(corrupt)), corrupt) for corrupt in corruptions(proposals)]
    assert len(verdicts) > 100
    assert [corrupt for is_found, corrupt in verdicts if not is_found] == []
