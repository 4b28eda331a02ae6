"""The manual's commands, pictures and lists are the product's."""

import re
import shlex

import pytest

from streamt_datahub import build
from streamt_datahub.datahub.urns import FABRICS
from streamt_datahub.project import keys
from streamt_datahub.workspace.settings_keys import READERS
from tests.support import CORPUS, aspects, exported, streamt, write

ROOT = CORPUS.parent
BUILT_PAYMENTS = CORPUS / "valid/build-examples/payments"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def block(name, language):
    return re.search(f"```{language}\n(.*?)```", page(name), re.DOTALL)[1]


def test_the_readmes_command_builds_the_example(tmp_path):
    *arguments, _ = shlex.split(block("README.md", "sh").split(".venv/bin/streamt ")[1])
    assert streamt(ROOT, *arguments, str(tmp_path / "payments.json")).status == 0
    assert (tmp_path / "payments.json").read_bytes() == (
        BUILT_PAYMENTS / "expected.json"
    ).read_bytes()


def test_the_readmes_picture_is_the_examples():
    drawn = streamt(BUILT_PAYMENTS, "datahub", "graph", "expected.json").stdout
    assert block("README.md", "mermaid") == drawn.decode()


def test_the_sample_projects_export(tmp_path):
    project = block("docs/project-format.md", "yaml")
    files = {
        "models/paid.yml": block("docs/macros.md", "yaml"),
        "macros/pick.sql.j2": block("docs/macros.md", "jinja"),
    }
    jobs = aspects(exported(write(tmp_path, project, files)), "dataJobInfo")
    assert [job["name"] for job in jobs] == ["paid_orders", "totals", "warehouse"]


@pytest.mark.parametrize(
    ("title", "known"),
    [("project", keys.PROJECT), ("A source", keys.SOURCE), ("A model", keys.MODEL)],
)
def test_the_listed_keys_are_the_known_ones(title, known):
    row = re.search(rf"^\| {title} \|(.*)\|(.*)\|$", page("docs/project-format.md"), re.MULTILINE)
    read, unread = (set(re.findall(r"\w+", cell)) for cell in row.groups())
    assert (read, read | unread) == (set(known.read), known.known)


def test_the_sample_settings_build_the_sample_project(tmp_path):
    files = {"datahub.yml": block("docs/build.md", "yaml")}
    folder = write(tmp_path, block("docs/project-format.md", "yaml"), files)
    assert b"mongodb,shop.totals,PROD" in build(folder, env="prod").content
    assert b"kafka,main-staging." in build(folder, env="staging").content


def test_every_setting_is_listed():
    table = page("docs/build.md").partition("| Key | Meaning |")[2].partition("\n\n")[0]
    first_cells = " ".join(row.split("|")[1] for row in table.splitlines()[2:])
    assert set(re.findall(r"`(\w+)[.`]", first_cells)) == set(READERS)


def test_every_fabric_is_listed():
    assert " ".join(f"`{fabric}`" for fabric in FABRICS) in page("docs/export.md")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    text = re.sub("```.*?```", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            titles = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
