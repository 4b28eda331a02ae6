import re
import shutil
from typing import get_args

from streamt_datahub.base.system import ReviewCode
from streamt_datahub.cli.deliver import REVIEW_CODES
from streamt_datahub.datahub import read
from streamt_datahub.datahub.validate.engine import FIXES
from streamt_datahub.reports.check import ERROR_FIXES, WARNING_FIXES
from tests.support import CORPUS, streamt


def page(name):
    return (CORPUS.parent / "docs" / name).read_text(encoding="utf-8")


def first_column(heading):
    """The code spans in the first column of the reference's table with this heading."""
    table = page("reference/review.md").partition(f"\n| {heading} |")[2].partition("\n\n")[0]
    return {word for row in table.splitlines()[2:] for word in row.split("|")[1].split("`")[1::2]}


def test_the_reference_lists_exactly_the_codes():
    assert first_column("Error") == {*FIXES, *read.FIXES, *ERROR_FIXES}
    assert first_column("Warning") == set(WARNING_FIXES)
    assert first_column("Code") == {*get_args(ReviewCode), *REVIEW_CODES[1:]}


def test_the_reference_shows_a_real_report(desk):
    for name in "old", "new":
        shutil.copytree(CORPUS.parent / "examples/shop", desk.folder / name)
    project = desk.folder / "new/checkout/stream_project.yml"
    text = project.read_text().replace("email, country, total_cents\n", "email, country\n")
    project.write_text(text.replace("exclude: card_last4", "exclude: email"))
    report = streamt(desk.folder / "new", "datahub", "diff", "../old", ".").stdout.decode()
    shown = page("reference/review.md").partition("--fail-on breaking\n")[2].partition("```")[0]
    assert re.sub(r"yml:\d+", "", report) == re.sub(r"yml:\d+", "", shown)
