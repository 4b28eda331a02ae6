"""Both runs through the official command line can fail."""

import pytest

from tests.oracle.corruptions import CORRUPTIONS, FLOW
from tests.oracle.support import canonical, oracle, write


@pytest.mark.parametrize(
    ("document", "printed"),
    [
        (CORRUPTIONS["job without a name"].document(), ["FAILED dry run", "exit status 1"]),
        # The dry run accepts this file, and the lineage vanishes.
        (CORRUPTIONS["misspelt edge array"].document(), ["FAILED file to file", FLOW, "(absent)"]),
        ([], ["FAILED dry run"]),
    ],
    ids=["refused", "changed on the way", "empty"],
)
def test_a_broken_export_fails(tmp_path, document, printed):
    write(tmp_path / "exports/broken.json", canonical(document))
    done = oracle("ingest", "--exports", tmp_path / "exports", "--evidence", tmp_path / "evidence")
    assert done.returncode == 1
    for fragment in printed:
        assert fragment in done.stdout
    assert not (tmp_path / "evidence").exists()
