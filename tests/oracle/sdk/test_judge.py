"""The judge can fail: each corruption, wrong claim and wrong byte is rejected for its reason."""

import pytest

from tests.oracle.build_corruptions import BUILD_CORRUPTIONS
from tests.oracle.corruptions import (
    CORRUPTIONS,
    INPUT,
    JOB,
    PROPERTIES,
    TOPIC,
    Corruption,
    aspect,
    everywhere,
    inputs,
)
from tests.oracle.support import (
    FORMAT_2_BUILD,
    PAYMENTS_BUILD,
    canonical,
    judge,
    oracle,
    payments_case,
    payments_golden,
)


def edited(edit):
    return canonical(Corruption(edit, validator="").document())


GOLDEN = canonical(payments_golden())
EVERY_CORRUPTION = CORRUPTIONS | BUILD_CORRUPTIONS

# Files that are well formed, yet not what the case claims; then files that are not even that.
WRONG_FILES = {
    "another topic": (
        edited(everywhere("checkout.charges", "Checkout.charges")),
        ["claims", f'SDK:  "{INPUT} ', f'ours: "{TOPIC.format("Checkout.charges.v1")} '],
    ),
    "a lost edge": (edited(inputs()), ["claims", JOB, "inputDatasetEdges", INPUT, "ours: []"]),
    "another name": (
        edited(aspect(PROPERTIES, name="debits")),
        ["claims", INPUT, 'SDK:  "charges"', 'ours: "debits"'],
    ),
    "another order": (edited(list.reverse), ["claims: order, at proposal 0"]),
    "CRLF": (GOLDEN.replace("\n", "\r\n"), ["bytes: line 1", r'"[\r"']),
    "no final newline": (GOLDEN[:-1], ["bytes: line"]),
    "escaped text": (GOLDEN.replace("Card", r"\u0043ard"), ["bytes: line", "u0043"]),
    "a BOM": ("\ufeff" + GOLDEN, ["file: not JSON"]),
    "cut short": (GOLDEN[:500], ["file: not JSON"]),
    "an envelope": ('{"data": {}}', ["file: not a JSON array"]),
    "a lone surrogate": (
        GOLDEN.replace("checkout.charges", r"checkout.\ud800"),
        ["wire", "UnicodeEncodeError"],
    ),
    "empty": ("[]\n", ["claims: a proposal on one side only"]),
}

# A claim about the source `charges` that no export may satisfy.
WRONG_CLAIMS = {
    "overlong": ({"physical": "c" * 206}, "too-long"),
    "colliding": ({"physical": "checkout.refunds.v1"}, "both claim"),
    "unknown transport": ({"transport": "pulsar"}, "unknown transport"),
}


# Each makes a claim untrue of the golden, or impossible.
WRONG_FORMAT_2_CLAIMS = {
    "another test": (lambda claims: claims["assertions"][0].update(test="x"), "urn:li:assertion:"),
    "one of two equals": (lambda claims: claims["assertions"].pop(1), "urn:li:assertion:"),
    "no domain": (lambda claims: claims["flow"].pop("domain"), "domains"),
    "no URL": (lambda claims: claims["exposures"]["billing"].pop("url"), "externalUrl"),
    "a column less": (lambda claims: claims["exposures"]["revenue"]["reads"].pop(), "inputFields"),
    "reads of a job": (
        lambda claims: claims["exposures"]["billing"].update(reads=[]),
        "a dashboard has `reads`",
    ),
    "an unknown dataset": (
        lambda claims: claims["exposures"]["revenue"].update(inputs=["db.t"]),
        "names no topic, and 0 destinations",
    ),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    exports = {name: canonical(each.document()) for name, each in EVERY_CORRUPTION.items()}
    exports |= {name: text for name, (text, _) in WRONG_FILES.items()}
    exports |= dict.fromkeys(["golden", *WRONG_CLAIMS], GOLDEN)
    cases = {name: payments_case(each.case) for name, each in BUILD_CORRUPTIONS.items()}
    for name, folder in ("build", PAYMENTS_BUILD), ("format 2", FORMAT_2_BUILD):
        exports[name], cases[name] = canonical(payments_golden(folder)), payments_case(folder)
    for name, (edit, _) in WRONG_FORMAT_2_CLAIMS.items():
        exports[name], cases[name] = exports["format 2"], payments_case(FORMAT_2_BUILD)
        edit(cases[name]["claims"])
    cases |= {name: payments_case() for name in WRONG_CLAIMS}
    for name, (claim, _) in WRONG_CLAIMS.items():
        cases[name]["claims"]["datasets"]["charges"].update(claim)
    return judge(tmp_path_factory.mktemp("judge"), exports, cases)


@pytest.fixture
def problems(run):
    return run[1]


def test_the_golden_passes_among_failures(run):
    done, problems = run
    assert done.returncode == 1
    assert [name for name in problems if not problems[name]] == ["build", "format 2", "golden"]


@pytest.mark.parametrize("name", EVERY_CORRUPTION)
def test_each_corruption_is_rejected_by_the_stated_check(problems, name):
    official = [
        problem for problem in problems[name] if not problem.startswith(("claims: ", "bytes: "))
    ]
    assert len(official) < len(problems[name]), "the claims must notice every corruption"
    if EVERY_CORRUPTION[name].official is None:
        assert official == []
    else:
        check, fragment = EVERY_CORRUPTION[name].official
        assert {problem.partition(":")[0] for problem in official} == {check}
        assert any(fragment in problem for problem in official)


@pytest.mark.parametrize("name", WRONG_FILES)
def test_a_wrong_file_is_rejected_with_both_values(problems, name):
    for fragment in WRONG_FILES[name][1]:
        assert fragment in problems[name][0]


@pytest.mark.parametrize("name", WRONG_CLAIMS)
def test_claims_that_break_the_specification_are_rejected(problems, name):
    (problem,) = problems[name]
    assert WRONG_CLAIMS[name][1] in problem


@pytest.mark.parametrize("name", WRONG_FORMAT_2_CLAIMS)
def test_a_wrong_claim_of_format_2_is_rejected(problems, name):
    assert WRONG_FORMAT_2_CLAIMS[name][1] in problems[name][0]


def test_a_failure_prints_the_case_the_urn_and_both_values(tmp_path):
    done, _ = judge(tmp_path, {"valid/topic/renamed": WRONG_FILES["another name"][0]})
    assert done.stdout.splitlines()[:4] == [
        "FAILED valid/topic/renamed",
        f"  claims: {INPUT} datasetProperties aspect json name",
        '    SDK:  "charges"',
        '    ours: "debits"',
    ]


def test_a_wrong_patch_is_shown_decoded(problems):
    (problem,) = problems["patch that sets the name"]
    assert '"path": "/description"' in problem
    assert '"path": "/name"' in problem


def test_nothing_to_judge_is_no_agreement(tmp_path):
    done = oracle("judge", "--corpus", tmp_path, "--exports", tmp_path, "--report", tmp_path / "r")
    assert done.returncode == 1
    assert "there is no export to judge" in done.stdout
