"""`--format github`: workflow annotations, before the text report."""

from tests.review.builds import model
from tests.review.folders import diff, lay_out, source

FEED = source("feed", "id INT, mail STRING")


def projects(items, name="report"):
    reader = model(name, "SELECT mail FROM <clean>", topic={"name": "out"})
    return {
        "a": [FEED, model("clean", f"SELECT {items} FROM <feed>")],
        "b": [source("clean", "mail STRING"), reader],
    }


def annotations(text):
    return [line for line in text.splitlines() if line.lstrip().startswith("::")]


def annotated(desk, fail_on="breaking", name="report"):
    old, new = projects("id, mail", name), projects("id", name)
    return diff(desk, old, new, "--format", "github", "--fail-on", fail_on)["data"]


def test_a_finding_is_an_error_at_its_line_if_it_fails_the_command(desk):
    data = annotated(desk)
    [found] = data["breaks"]
    assert annotations(data["text"]) == [
        f"::error file=new/b/stream_project.yml,line={found['line']},title=missing-column::"
        f"{found['message']}%0AFix: {found['fix']}%0Aid: {found['id']}"
    ]
    assert "\n1 break\n" in data["text"]
    assert annotations(annotated(desk, "sensitive")["text"])[0].startswith("::warning ")


def test_a_file_is_named_from_the_top_of_its_repository(desk):
    for side, items in ("old", "id, mail"), ("new", "id"):
        lay_out(desk.folder / side / "x,y", projects(items))
    (desk.folder / "new/.git").mkdir()
    text = desk.run("diff", "old/x,y", "new/x,y", "--format", "github").stdout.decode()
    assert " file=x%2Cy/b/stream_project.yml," in annotations(text)[0]


def test_a_name_cannot_start_a_command_of_its_own(desk):
    [line] = annotations(annotated(desk, name="x%0A::error ::y")["text"])
    assert "'x%250A::error ::y'" in line


def test_check_and_a_project_that_does_not_build_are_annotated_too(desk):
    lay_out(desk.folder / "p", projects("id"))
    [line] = annotations(desk.run("check", "p", "--format", "github").stdout.decode())
    assert line.startswith("::error file=p/b/stream_project.yml,line=")
    broken = {"a": [model("m", "SELECT 1 FROM {{ ref('none') }}")]}
    result = diff(desk, projects("id"), broken, "--format", "github")
    [line] = annotations(result["data"]["text"])
    assert (result["exit"], "title=invalid-project::" in line) == (2, True)
