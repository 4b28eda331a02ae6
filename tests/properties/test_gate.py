"""What makes `diff` a gate, as seeded properties over the examples and the corpus.

A failure names its case, its edit and its seed.
"""

import json
import os
import shutil
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple
from unittest import mock

import pytest

from streamt_conformance.corpus import Subcommand, load_cases
from tests.properties import edits
from tests.support import CORPUS, streamt

FAILING_SECTIONS = ("breaks", "unchecked", "sensitive")
REVIEW_FILES = "streamt-review.y*ml"
# A case that tries a limit would take most of the time.
MOST_BYTES = 20_000


def samples(few, many):
    return pytest.mark.parametrize("size", [few, pytest.param(many, marks=pytest.mark.slow)])


def each_edit(*functions):
    return pytest.mark.parametrize("edit", functions, ids=lambda each: each.__name__)


class Subject(NamedTuple):
    name: str
    old: Path
    new: Path
    # What follows OLD and NEW on the command line.
    words: tuple[str, ...] = ()
    environ: tuple[tuple[str, str], ...] = ()

    def diff(self, old=None, new=None):
        """The exit status, and the data of the answer."""
        folders = str(old or self.old), str(new or self.new)
        words = "diff", *folders, *self.words, "--fail-on=breaking", "--fail-on=sensitive"
        outcome = streamt(CORPUS, "-o", "json", "datahub", *words, **dict(self.environ))
        assert b"internal-error" not in outcome.stdout, self.name
        return outcome.status, json.loads(outcome.stdout)["data"] or {}

    def copy(self, folder, side="new"):
        shutil.rmtree(folder, ignore_errors=True)
        return shutil.copytree(getattr(self, side), folder)


def subject_of(case):
    is_diff = case.command is Subcommand.DIFF
    old, new = (case.folder / (each if is_diff else "project") for each in ("old", "new"))
    words = [f"--env={case.options['env']}"] if "env" in case.options else []
    words += [str(case.folder / "others")] if is_diff and (case.folder / "others").exists() else []
    return Subject(case.id, old, new, tuple(words), tuple(case.environ.items()))


@cache
def cases():
    return [each for each in load_cases(CORPUS, ["valid", "review"]) if not each.hex_files]


@cache
def projects():
    """Each folder of projects, compared with itself. The examples count many times."""
    examples = [Subject(e.name, e, e) for e in sorted(CORPUS.parent.glob("examples/*/"))]
    found = [subject_of(case) for case in cases()]
    return [each._replace(old=each.new) for each in found] + examples * (len(found) // 10)


@cache
def failing_changes():
    verdicts = "breaks", "not checked", "sensitive"
    diffs = [each for each in cases() if each.command is Subcommand.DIFF]
    return [subject_of(each) for each in diffs if each.claims["verdict"] in verdicts]


@cache
def files_read(subject):
    """The files of NEW that `diff` opens, or none if it stops."""
    files = [each for each in subject.new.rglob("*") if each.is_file()]
    if not files or sum(each.stat().st_size for each in files) > MOST_BYTES:
        return []
    with mock.patch("os.open", wraps=os.open) as spy:
        status, _ = subject.diff()
    opened = {Path(call.args[0]).resolve() for call in spy.call_args_list if status != 2}
    return sorted(each.relative_to(subject.new) for each in files if each.resolve() in opened)


def edited(subjects, edit, size, folder):
    """Make `size` edits, each in a fresh copy of NEW. Gives the subject, and what was done."""
    done = 0
    wants_text = edit is edits.change_token
    subjects = [e for e in subjects if not wants_text or has_macro_or_schema(e)]
    for seed in range(50 * size):
        random = Random(f"{edit.__name__} {seed}")
        subject = random.choice(subjects)
        if files := files_read(subject):
            file = random.choice(files)
            if what := edit(random, subject.copy(folder) / file):
                yield subject, f"{subject.name}, seed {seed}, {file}: {what}"
                if (done := done + 1) == size:
                    return
    pytest.fail(f"only {done} of {size} edits were made")


@cache
def has_macro_or_schema(subject):
    return any(each.suffix in (".j2", ".avsc", ".proto") for each in subject.new.rglob("*"))


@samples(20, 150)
@each_edit(
    edits.change_value, edits.delete_key, edits.add_key, edits.misspell_key, edits.change_token
)
def test_any_other_value_or_key_is_a_change_that_the_report_lists(edit, size, tmp_path):
    wrong, compared = [], 0
    # Many edits leave a project that does not build. Only those that are compared count.
    for subject, what in edited(projects(), edit, 20 * size, tmp_path / "new"):
        status, data = subject.diff(new=tmp_path / "new")
        if status == 2:
            continue
        if data["verdict"] == "no change" or "\n\n" not in data["text"]:
            wrong.append(what)
        if (compared := compared + 1) == size:
            break
    assert not wrong, "\n".join(wrong)
    assert compared == size


@samples(20, 200)
@each_edit(
    edits.add_comments, edits.change_layout, edits.reorder_declarations, edits.move_declaration
)
def test_comments_layout_order_and_files_are_no_change(edit, size, tmp_path):
    wrong = [
        what
        for subject, what in edited(projects(), edit, size, tmp_path / "new")
        if subject.diff(new=tmp_path / "new")[1].get("verdict") != "no change"
    ]
    assert not wrong, "\n".join(wrong)


@samples(20, 200)
@each_edit(
    edits.add_comments,
    edits.change_layout,
    edits.move_declaration,
    edits.add_key,
    edits.misspell_key,
    edits.misspell_type,
    edits.break_sql,
    edits.break_yaml,
)
def test_a_second_edit_that_mends_nothing_does_not_let_a_change_pass(edit, size, tmp_path):
    subjects = failing_changes()
    if edit is edits.misspell_key:  # With a second slip, a key is no longer close to a known one.
        misspelt = {each.id for each in cases() if "misspelt-key" in each.rules}
        subjects = [each for each in subjects if each.name not in misspelt]
    wrong = [
        what
        for subject, what in edited(subjects, edit, size, tmp_path / "new")
        if subject.diff(new=tmp_path / "new")[0] == 0
    ]
    assert not wrong, "\n".join(wrong)


@samples(15, None)
def test_accepted_findings_pass_only_in_the_change_that_accepts_them(size, tmp_path):
    subjects = [e for e in failing_changes() if not any(e.new.parent.rglob(REVIEW_FILES))]
    for subject in Random(0).sample(subjects, size or len(subjects)):
        status, data = subject.diff()
        ids = [each["id"] for section in FAILING_SECTIONS for each in data[section]]
        entries = json.dumps({"accept": [{"id": each, "reason": "Agreed."} for each in ids]})
        old, new = (subject.copy(tmp_path / side, side) for side in ("old", "new"))
        assert status == 1, subject.name

        (new / "streamt-review.yml").write_text(entries)
        status, data = subject.diff(old, new)
        assert status == 0, subject.name
        assert set(ids) <= {each["id"] for each in data["accepted"]}, subject.name

        (old / "streamt-review.yml").write_text(entries)
        status, data = subject.diff(old, new)
        assert (status, data["accepted"]) == (1, []), subject.name
