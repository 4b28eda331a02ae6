import json
import shutil
from typing import get_args

from streamt_datahub.base.system import ReviewCode
from streamt_datahub.cli.deliver import REVIEW_CODES
from tests.support import CORPUS, streamt


def page(name):
    return (CORPUS.parent / "docs" / name).read_text(encoding="utf-8")


def first_column(heading):
    """The code spans in the first column of the reference's table with this heading."""
    table = page("reference/review.md").partition(f"\n| {heading} |")[2].partition("\n\n")[0]
    return {word for row in table.splitlines()[2:] for word in row.split("|")[1].split("`")[1::2]}


def test_the_reference_lists_exactly_the_codes_that_stop_a_command():
    assert first_column("Code") == {*get_args(ReviewCode), *REVIEW_CODES[1:]}


def changed_example(desk):
    for name in "old", "new":
        shutil.copytree(CORPUS.parent / "examples/shop", desk.folder / name)
    project = desk.folder / "new/checkout/stream_project.yml"
    text = project.read_text().replace("CAST(total_cents AS BIGINT) AS total_cents,", "")
    project.write_text(text.replace("exclude: card_last4", "exclude: email"))


def review(desk, *options):
    gate = "--fail-on", "breaking", "--fail-on", "sensitive"
    return streamt(desk.folder / "new", "datahub", "diff", "../old", ".", *gate, *options)


def test_the_reference_shows_a_real_report(desk):
    changed_example(desk)
    shown = page("reference/review.md").partition("--fail-on sensitive\n")[2].partition("```")[0]
    assert review(desk).stdout.decode() == shown


def test_the_reference_lists_every_key_of_the_json(desk):
    changed_example(desk)
    data = json.loads(review(desk, "--output", "json").stdout)["data"]
    assert first_column("Key of `data`") == set(data)
    shown = json.loads(page("reference/review.md").partition("```json")[2].partition("```")[0])
    [real] = (each for each in data["breaks"] if each["id"] == shown["id"])
    abridged = {"reader": None, "message": None}
    assert real | abridged == shown | abridged


def test_the_sample_review_file_accepts_its_finding(desk):
    changed_example(desk)
    sample = page("reference/review-file.md").partition("```yaml\n")[2].partition("```")[0]
    (desk.folder / "new/streamt-review.yml").write_text(sample)
    [accepted] = json.loads(review(desk, "--output", "json").stdout)["data"]["accepted"]
    assert accepted["id"] in page("how-to/pull-request-gate.md")


def test_the_readme_shows_a_real_report(desk):
    for name in "old", "new":
        shutil.copytree(CORPUS.parent / "examples/shop", desk.folder / name)
    project = desk.folder / "new/checkout/stream_project.yml"
    project.write_text(project.read_text().replace("checkout.sales.v1", "checkout.sales.v2"))
    shown = page("../README.md").partition("--fail-on sensitive\n")[2].partition("```")[0]
    assert review(desk).stdout.decode() == shown
