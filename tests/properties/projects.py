"""Random valid projects, as plain data, and a way to export them."""

import tempfile
from pathlib import Path

import yaml
from hypothesis import strategies as st

from tests.support import exported, write

# No percent sign, so distinct names never collide, and no quote, so each fits in a placeholder.
NAMES = st.text("abAB01 .,()/_-:#é注\u241f\uff5e😀", min_size=1, max_size=6).filter(str.strip)
_PROSE = st.text(st.characters(exclude_categories=("Cc", "Cs")) | st.sampled_from("\t\n\r"))
_METADATA = {"description": _PROSE, "owner": NAMES, "tags": st.lists(NAMES), "in_house": NAMES}
_CONTRACT = st.fixed_dictionaries({}, optional={"enforced": st.booleans()})


@st.composite
def projects(draw):
    names = draw(st.lists(NAMES, min_size=2, max_size=9, unique=True))
    first_model = draw(st.integers(1, len(names) - 1))
    sources = [{"name": name, "topic": f"t{name}"} for name in names[:first_model]]
    readable = [("source", name) for name in names[:first_model]]
    models = []
    for name in names[first_model:]:
        inputs = draw(st.lists(st.sampled_from(readable), min_size=1, max_size=3))
        model = draw(st.sampled_from(_models(name, inputs)))
        models.append(model | draw(st.fixed_dictionaries({}, optional={"contract": _CONTRACT})))
        if "sink" not in model:
            readable.append(("ref", name))
    for declaration in sources + models:
        declaration |= draw(st.fixed_dictionaries({}, optional=_METADATA))
    return {
        "project": {"name": draw(NAMES)},
        "runtime": {"conduktor": {"gateway": draw(st.sampled_from([None, {}]))}},
        "sources": sources,
        "models": models,
        "exposures": [{"name": name} for name in draw(st.lists(NAMES, max_size=3))],
    }


def _models(name, inputs):
    tables = [f'{{{{ {kind}("{target}") }}}}' for kind, target in inputs]
    return [
        {"name": name, "sql": f"SELECT COUNT(*) FROM {', '.join(tables)}"},
        {"name": name, "sql": f"SELECT id FROM {tables[0]}", "topic": {"name": f"v{name}"}},
        {"name": name, "from": [{kind: target} for kind, target in inputs], "sink": {}},
        {"name": name},
    ]


def dump(data):
    return yaml.safe_dump(data, sort_keys=False, default_style='"')


def export_files(project, files=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        return exported(write(Path(folder), project, files), **options)
