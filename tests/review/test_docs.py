import re
import shlex
import shutil
from typing import get_args

from streamt_datahub.artifact import load
from streamt_datahub.artifact.errors import ReviewCode
from streamt_datahub.cli.deliver import REVIEW_CODES
from streamt_datahub.mcp.validate.findings import FIXES
from streamt_datahub.review.check.findings import ERROR_FIXES, WARNING_FIXES
from tests.review.support import HERE, fixture
from tests.support import CORPUS, PAYMENTS, streamt


def page(name):
    return (CORPUS.parent / "docs" / name).read_text(encoding="utf-8")


def first_column(heading):
    """The code spans in the first column of the reference's table with this heading."""
    table = page("review.md").partition(f"\n| {heading} |")[2].partition("\n\n")[0]
    return {word for row in table.splitlines()[2:] for word in row.split("|")[1].split("`")[1::2]}


def test_the_reference_lists_exactly_the_codes():
    assert first_column("Error") == {*FIXES, *load.FIXES, *ERROR_FIXES}
    assert first_column("Warning") == set(WARNING_FIXES)
    assert first_column("Code") == {*get_args(ReviewCode), *REVIEW_CODES[1:]}


def test_every_streamt_command_of_the_guide_succeeds(desk):
    shutil.copytree(PAYMENTS, desk.folder / PAYMENTS.relative_to(CORPUS.parent))
    # What the guide's other tools, git and the Kafka source, would leave.
    desk.save(fixture("examples/payments"), "main.json")
    desk.save((HERE / "dumps/simplified.json").read_bytes(), "kafka.json")
    commands = re.findall(r"^streamt ([^|>\n]+)", page("guide.md").replace("\\\n", ""), re.M)
    assert len(commands) == 8
    for command in commands:
        assert streamt(desk.folder, *shlex.split(command)).status == 0, command
    assert (desk.folder / "catalog.json").read_bytes() == fixture("examples/payments")
