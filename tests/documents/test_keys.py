from itertools import product

from streamt_datahub.base.text import intended_key
from streamt_datahub.project import keys


def one_edit_away(word, letters):
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    added = {left + letter + right for left, right in cuts for letter in letters}
    changed = {left + letter + right[1:] for left, right in cuts for letter in letters}
    dropped = {left + right[1:] for left, right in cuts}
    swapped = {left + right[1::-1] + right[2:] for left, right in cuts}
    return added | changed | dropped | swapped


def test_a_misspelling_is_exactly_one_edit_away():
    words = ["".join(letters) for size in range(6) for letters in product("abc", repeat=size)]
    for key in ("abc", "aab", "abba"):
        near = {word for word in words if intended_key(word, (key,))}
        assert near == one_edit_away(key, "abc")


def test_case_and_padding_are_no_edits():
    assert intended_key(" APIversions ", keys.TOP.read) == "apiVersion"


def test_a_known_slip_counts_only_where_its_key_is_read():
    assert intended_key("Materialization", keys.MODEL.read) == "materialized"
    assert intended_key("materialization", keys.SOURCE.read) is None
