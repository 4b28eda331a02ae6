"""The manual's commands, pictures and lists are the product's."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from oracle.standin.catalog import Catalog
from oracle.standin.server import serving
from streamt_datahub import build
from streamt_datahub.datahub.urns import FABRICS
from streamt_datahub.project import keys
from streamt_datahub.workspace.settings_keys import READERS
from tests.support import CORPUS, aspects, exported, streamt, write

ROOT = CORPUS.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def block(name, language):
    return re.search(f"```{language}\n(.*?)```", page(name), re.DOTALL)[1]


def run(folder, command, **environ):
    return streamt(folder, "datahub", *shlex.split(command)[1:], **environ)


def test_the_readmes_command_exports_and_draws_the_example(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    *_, export, draw = block("README.md", "sh").split("&& ")
    assert streamt(tmp_path, *shlex.split(export)[1:]).status == 0
    assert "checkout.sales.v1" in (tmp_path / "checkout.json").read_text(encoding="utf-8")
    assert run(tmp_path, draw).status == 0
    assert "order_changes" in (tmp_path / "lineage.html").read_text(encoding="utf-8")


def test_the_readmes_lines_are_the_examples():
    assert block("README.md", "yaml") in page("examples/shop/checkout/stream_project.yml")


def follow_tutorial(folder):
    """Do each step, and give each console block with the output that its commands really have."""
    with serving(Catalog()) as server:
        for language, text in re.findall(
            r"```(\w+)\n(.*?)```", page("docs/tutorial.md"), re.DOTALL
        ):
            if language == "yaml":
                write(folder, text)
            elif language == "diff":
                old, new = ("".join(re.findall(f"(?m)^[{sign}](.*\n)", text)) for sign in "-+")
                [path] = (each for each in folder.glob("*.yml") if old in each.read_text())
                path.write_text(path.read_text().replace(old, new))
            else:
                commands = re.findall(r"(?m)^\$ (.*)", text)
                real = "".join(f"$ {each}\n{output(folder, each, server)}" for each in commands)
                yield text, real.replace(server.url, "http://localhost:8080")


def output(folder, command, server):
    if command.startswith("git "):
        identity = "-c", "user.name=test", "-c", "user.email=test@example.com"
        subprocess.run(["git", *identity, *shlex.split(command)[1:]], cwd=folder, check=True)
        return ""
    done = run(
        folder, command, DATAHUB_GMS_URL=server.url, HOME=str(folder), PATH=os.environ["PATH"]
    )
    assert done.status == (b"Breaks (" in done.stdout), done.stderr
    return (done.stdout + done.stderr).decode()


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_tutorial_shows_what_its_commands_print(tmp_path):
    shown, real = zip(*follow_tutorial(tmp_path), strict=True)
    assert real == shown
    assert (tmp_path / "lineage.html").exists()


def test_every_command_on_the_example_succeeds(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "tests/review/dumps/simplified.json", tmp_path / "kafka.json")
    pattern = r"(?m)^streamt-datahub \w+ (?:-p )?(?:examples/shop|catalog.json).*"
    commands = [each for path in PAGES for each in re.findall(pattern, page(path))]
    assert len(commands) >= 8
    assert [each for each in commands if run(tmp_path, each).status] == []


def test_every_code_of_an_export_or_a_build_is_listed():
    code = re.compile(r"\b[EW]\d{3}_[A-Z_]+")
    source = "".join(page(path) for path in ROOT.glob("src/streamt_datahub/**/*.py"))
    assert set(code.findall(page("docs/reference/output.md"))) == set(code.findall(source))


def test_the_sample_projects_export(tmp_path):
    project = block("docs/reference/project-format.md", "yaml")
    files = {
        "models/paid.yml": block("docs/reference/macros.md", "yaml"),
        "macros/pick.sql.j2": block("docs/reference/macros.md", "jinja"),
    }
    jobs = aspects(exported(write(tmp_path, project, files)), "dataJobInfo")
    assert [job["name"] for job in jobs] == ["paid_orders", "totals", "warehouse"]


@pytest.mark.parametrize(
    ("title", "known"),
    [("project", keys.PROJECT), ("A source", keys.SOURCE), ("A model", keys.MODEL)],
)
def test_the_listed_keys_are_the_known_ones(title, known):
    row = re.search(
        rf"^\| {title} \|(.*)\|(.*)\|$", page("docs/reference/project-format.md"), re.MULTILINE
    )
    read, unread = (set(re.findall(r"\w+", cell)) for cell in row.groups())
    assert (read, read | unread) == (set(known.read), known.known)


def test_the_sample_settings_build_the_sample_project(tmp_path):
    files = {"datahub.yml": block("docs/reference/build.md", "yaml")}
    folder = write(tmp_path, block("docs/reference/project-format.md", "yaml"), files)
    assert b"mongodb,shop.totals,PROD" in build(folder, env="prod").content
    assert b"kafka,main-staging." in build(folder, env="staging").content


def test_every_setting_is_listed():
    table = page("docs/reference/build.md").partition("| Key | Meaning |")[2].partition("\n\n")[0]
    first_cells = " ".join(row.split("|")[1] for row in table.splitlines()[2:])
    assert set(re.findall(r"`(\w+)[.`]", first_cells)) == {"format", *READERS}


def test_every_fabric_is_listed():
    assert " ".join(f"`{fabric}`" for fabric in FABRICS) in page("docs/reference/export.md")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    text = re.sub("```.*?```", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            titles = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
