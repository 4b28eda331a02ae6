"""Whatever the input, the answer is an export or a refusal that names a place."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from streamt_datahub import ExportError
from tests.properties.projects import dump, export_files, projects
from tests.support import CORPUS, HEADER

SAMPLES = [path.read_bytes() for path in sorted(CORPUS.glob("valid/[dkmy]*/*/project/*.yml"))]
TEMPLATES = [path.read_bytes() for path in sorted(CORPUS.glob("*/macros/*/project/macros/*.j2"))]
PIECES = [
    *(bytes([byte]) for byte in b"\t\n\r \x00\xff\"'#%&*,-:>?[\\]{|}~!"),
    *(b"<<: ", b"&a ", b"*a", b"!!null ", b"---\n", b"{{", b"}}", b"{%", b"%}", b"\xef\xbb\xbf"),
]
ODD_VALUES = [None, "", " ", "\x1b", "a" * 300, [], {}, [None], [[]], {"name": []}, ["a"], {"a": 1}]
many = settings(max_examples=settings().max_examples * 4)


@st.composite
def mutated(draw, samples):
    content = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        end = start + draw(st.integers(0, 12))
        content = content[:start] + draw(st.sampled_from([b"", *PIECES])) + content[end:]
    return content


def assert_exports_or_refuses(project, files=None):
    try:
        outcome = export_files(project, files).content.decode()[:1]
    except ExportError as error:
        outcome = f"{error.location}: {error.message}"
    assert re.fullmatch(r"\[|(?!internal)[^\x00-\x1f]{10,1500}", outcome)


@many
@given(mutated(SAMPLES) | st.binary())
def test_any_project_file(content):
    assert_exports_or_refuses(content)


@many
@given(mutated(TEMPLATES))
def test_any_template(content):
    project = HEADER + "models: [{name: a, macro: m, params: {table: raw}}]"
    assert_exports_or_refuses(project, {"macros/m.sql.j2": content})


def slots(value):
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(member, (dict, list)):
            yield from slots(member)


@given(projects(), st.data())
def test_any_value_in_any_place(project, data):
    holder, key = data.draw(st.sampled_from(list(slots(project))))
    holder[key] = data.draw(st.sampled_from(ODD_VALUES))
    assert_exports_or_refuses(dump(project))
