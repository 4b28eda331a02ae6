"""No SQL raises, is logged, or lets a literal out."""

import random

import pytest

from tests.columns.support import statements, trace

SECRET = "'SECRET'"


@pytest.mark.slow
def test_damaged_statements(caplog, capfd):
    chance = random.Random(0)
    plain = [sql for sql, _, _ in statements() if "{{" not in sql]
    samples = [sql.replace("(", " ( ").replace(")", " ) ").split() for sql in plain]
    states = set()
    for _ in range(600):
        words = list(chance.choice(samples))
        place = chance.randrange(len(words))
        words[place : place + chance.randrange(3)] = chance.choice(
            [[], [SECRET], [chance.choice(chance.choice(samples))]]
        )
        lineage = trace(" ".join(words))
        assert "SECRET" not in repr(lineage)
        states.add(lineage.jobs["model"].state)
    assert states == {"complete", "partial", "unknown"}
    assert (caplog.text, *capfd.readouterr()) == ("", "", "")
