"""What `diff` says of folders, beyond the verdicts and findings of the cases in fixtures/review."""

from tests.review.builds import model, sink
from tests.review.folders import assertion, diff, lay_out, source
from tests.review.support import codes, topic_urn

RAW = source("raw", "id INT, mail STRING, km INT")


def writer(items="id, mail, km", name="clean", **keys):
    return [RAW, model(name, f"SELECT {items} FROM <raw>", **keys)]


def reader(items, columns="", **keys):
    return [source("clean", columns, **keys), model("out", f"SELECT {items} FROM <clean>")]


def test_a_break_has_its_dataset_owner_file_and_line_in_json(desk):
    other = {"b": [source("clean"), model("out", "SELECT mail FROM <clean>", owner="risk")]}
    data = diff(desk, {"a": writer()} | other, {"a": writer("id")} | other)["data"]
    [entry] = data["breaks"]
    assert (entry["dataset"], entry["file"]) == (topic_urn("clean"), "new/b/stream_project.yml")
    lines = desk.read(entry["file"]).splitlines()
    assert (entry["line"] > lines.index(b"- name: out"), data["notify"]) == (True, ["risk"])


def test_two_projects_change_at_once(desk):
    old = {"a": writer(), "b": writer(name="more"), "c": [source("x", topic="clean")]}
    result = diff(desk, old, {"a": [RAW], "b": [RAW], "c": old["c"]})
    assert {topic_urn("clean"), topic_urn("more")} < set(result["data"]["left_behind"])


def test_a_lone_project_is_not_taken_for_an_unrelated_one(desk):
    result = diff(desk, {"a": writer()}, {"z": [source("other")]})
    assert result["data"]["moves"] == []
    assert "project 'a' is gone" in result["data"]["text"]


def test_a_test_that_lost_its_model_keeps_its_own_owner(desk):
    def project(name):
        return [*writer(name=name, owner="writer"), assertion("t", "raw", "id")]

    old, new = project("clean"), project("tidy")
    old[0] = new[0] = source("raw", "id INT, mail STRING, km INT", owner="tester")
    new[-1] = assertion("t", "clean", "id")
    assert diff(desk, {"a": old}, {"a": new})["data"]["notify"] == ["tester"]


def test_a_folder_without_a_project_is_an_error(desk):
    (desk.folder / "empty").mkdir()
    lay_out(desk.folder / "full", {"a": writer()})
    for words in "diff empty full", "diff full empty", "diff full full empty", "check empty":
        result = desk.envelope(*words.split())
        assert (result["exit"], codes(result["errors"])) == (2, ["cannot-read"])


def other_changes(result):
    return result["data"]["text"].partition("hanges (")[2].splitlines()[1:]


def test_what_is_only_no_longer_known_is_not_said_to_be_lost(desk):
    def changes(items, before="id, mail, km"):
        old, new = ({"a": [*writer(each), sink("store", "clean")]} for each in (before, items))
        return "\n".join(other_changes(diff(desk, old, new)))

    assert changes("id, mail").count("loses column 'km'") == 2
    assert changes("id, mail, km + 1").count("is no longer known to have column 'km'") == 2
    assert "its SQL changed; its columns are now not known\n" in changes("id, (")
    assert "'postgres': none of its columns is known any more" in changes("id, (")
    assert "is now known to have columns 'id' and 'km'" in changes("id, km", before="id, (")
    assert "its columns are in another order" in changes("km, id, mail")
    assert "no type is known any more for column 'km'" in changes("id, mail, f(km) AS km")


def test_markdown_of_many_breaks_fits_a_comment(desk):
    readers = [
        source("clean"),
        *(model(f"{'m' * 150}{n}", "SELECT mail FROM <clean>") for n in range(400)),
    ]
    result = diff(
        desk,
        {"a": writer(), "b": readers},
        {"a": writer("id"), "b": readers},
        "--format",
        "markdown",
    )
    text = result["data"]["text"]
    assert (text.startswith("### 400 breaks\n"), len(text.encode()) < 65_536) == (True, True)
    assert "more, which the text and JSON reports list" in text


def test_a_second_writer_is_no_change_of_the_first(desk):
    result = diff(desk, {"a": writer()}, {"a": writer(), "b": writer("id, 1 AS city")})
    assert result["data"]["changed"] == []


def test_a_new_warning_is_not_called_harmless(desk):
    faulty = {"remark": "A key that streamt does not know."}
    old, new = {"a": writer()}, {"a": writer(**faulty)}
    data = diff(desk, old, new)["data"]
    assert data["text"].startswith("No break is found in 1 project, but not everything is known")
    [limit] = data["limits"]
    assert limit.startswith("the effect of a new warning, at 'new/a/stream_project.yml:")
    assert data["text"].count("an unknown key is ignored") == 1
    moved = {"a": [source("first"), *writer(name="tidy", **faulty)]}
    assert diff(desk, new, moved)["data"]["limits"] == []
