"""A sentinel in any field that is not exported shows on no surface, in success or in failure."""

import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from streamt_datahub.project import keys
from tests.properties.projects import dump, projects
from tests.support import EXPORT, streamt, write

SENTINEL = "sentinel_7f3a"
SECRETS = st.sampled_from([SENTINEL, [SENTINEL], {SENTINEL: SENTINEL}, [{"x": SENTINEL}]])
# What goes wrong near the secret, as a change to the file's text.
FAULTS = st.sampled_from(
    [
        *[f'"{SENTINEL}"'] * 5,
        *(f'"{SENTINEL}', f"*{SENTINEL}", f"!{SENTINEL} x", f'"\\q{SENTINEL}"', f"@{SENTINEL}"),
        f"{{{SENTINEL}: 1, {SENTINEL}: 2}}",
    ]
)


def unexported(known, *read_but_private):
    return [*sorted(known.known - set(known.read)), *read_but_private, SENTINEL]


@given(projects(), st.data())
def test_a_sentinel_shows_on_no_surface(project, data):
    private = ("owner", "tags", "sink", "connector", "params", "materialized", "executor")
    targets = [
        (project, unexported(keys.TOP, "apiVersion", "x-notes")),
        (project["project"], unexported(keys.PROJECT)),
        (project["runtime"], ["kafka", "conduktor"]),
        (project["runtime"]["conduktor"], ["gateway"]),
        *((source, unexported(keys.SOURCE, "owner", "tags")) for source in project["sources"]),
        *((model, unexported(keys.MODEL, "sql", *private)) for model in project["models"]),
        *((exposure, ["name", "description", "url"]) for exposure in project["exposures"]),
    ]
    for holder, names in data.draw(st.lists(st.sampled_from(targets), min_size=1, max_size=4)):
        holder[data.draw(st.sampled_from(names))] = data.draw(SECRETS)
    text = dump(project).replace(f'"{SENTINEL}"', data.draw(FAULTS))
    assert SENTINEL in text

    with tempfile.TemporaryDirectory() as name:
        folder = write(Path(name) / SENTINEL, text)
        for mode in ["-v"], ["-o", "json", "--output-file", "out.json"]:
            outcome = streamt(folder, *EXPORT, "-p", str(folder), *mode, PASSWORD=SENTINEL)
            written = [path.read_bytes() for path in folder.glob("out.json")]
            assert outcome.status in (0, 1)
            assert b" internal: " not in outcome.stderr
            assert SENTINEL.encode() not in b"".join([outcome.stdout, outcome.stderr, *written])
