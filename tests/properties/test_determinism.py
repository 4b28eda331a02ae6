import json

from hypothesis import given
from hypothesis import strategies as st

from streamt_datahub.datahub.canonical import canonical_bytes
from tests.properties.projects import dump, export_files, projects

TEXT = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from('"\\\x00\x1f\x7f\u2028'))
JSON = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers(),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(TEXT, values, max_size=3),
    max_leaves=12,
)


@given(projects(), st.randoms(use_true_random=False))
def test_order_and_files_change_neither_bytes_nor_warnings(project, chance):
    def shuffled(items):
        return chance.sample(list(items), len(items))

    top = {key: project[key] for key in ("project", "runtime")}
    files = {}
    for section in "sources", "models", "exposures":
        for declaration in shuffled(project[section]):
            file = chance.choice(
                [None, f"{section}/a.yml", f"{section}/b.yaml", f"{section}/Z.yml"]
            )
            holder = files.setdefault(file, {}) if file else top
            holder.setdefault(section, []).append(dict(shuffled(declaration.items())))
    spread = export_files(dump(top), {file: dump(data) for file, data in files.items()})
    assert spread == export_files(dump(project))


@given(st.lists(JSON, max_size=3))
def test_the_writer_equals_json_dumps(document):
    expected = json.dumps(document, ensure_ascii=False, indent=2, sort_keys=True) + "\n"
    assert canonical_bytes(document) == expected.encode()
