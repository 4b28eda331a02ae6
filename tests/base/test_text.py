from streamt_datahub.base.text import description_flaw, name_flaw, quote, utf16_length

CONTROLS = {*range(0x20), *range(0x7F, 0xA0)}
SURROGATES = set(range(0xD800, 0xE000))


def flawed(check, flaw):
    return {code for code in range(0x10100) if check(f"a{chr(code)}") == flaw}


def test_exactly_the_controls_and_surrogates_are_barred():
    assert flawed(name_flaw, "control") == CONTROLS
    assert flawed(name_flaw, "surrogate") == SURROGATES
    assert flawed(description_flaw, "control") == CONTROLS - {0x09, 0x0A, 0x0D}


def test_a_control_is_reported_before_blankness():
    assert [name_flaw(text) for text in ("", " \u3000", "\t", " a ")] == [
        *("blank", "blank", "control", None)
    ]


def test_length_counts_utf16_units():
    assert [utf16_length(text) for text in ("abc", "é注", "😀")] == [3, 2, 2]


def test_a_quoted_name_cannot_drive_a_terminal():
    assert quote("a\x1b[2J\u202e\ud800é") == "'a\\u001b[2J\\u202e\\ud800é'"


def test_a_quoted_name_is_no_command_to_a_ci_system():
    assert quote("##[error] ###vso[x] ## #[") == "'\\u0023#[error] #\\u0023#vso[x] ## #['"


def test_a_long_name_keeps_both_ends():
    assert quote("a" * 80) == f"'{'a' * 80}'"
    assert quote("a" * 500 + "z" * 500) == f"'{'a' * 40}...{'z' * 40}'"
