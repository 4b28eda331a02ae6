"""`diff --base` compares all that it is given or refuses, however the repository is laid out."""

import json
import shutil

import pytest

from tests.review.folders import found, lay_out
from tests.review.repositories import (
    BREAK,
    NO_MAIL,
    PROJECTS,
    READER,
    WRITER,
    commit,
    git,
    needs_git,
    new_repository,
    review,
    start_change,
)
from tests.review.support import codes
from tests.support import SHOP, posix_only, write

pytestmark = needs_git

NO_WRITER = [("out", "no-writer", [])], []
WITH_SCHEMA = SHOP + "models: [{name: m, sql: \"SELECT mail FROM {{ source('raw') }}\"}]\n"
LOST_MAIL = [("m", "missing-column", ["mail"])], []


def drop_mail(project):
    file = project / "stream_project.yml"
    assert "id, mail FROM" in file.read_text()
    file.write_text(file.read_text().replace("id, mail FROM", "id FROM"))


def write_schema(folder, *names):
    folder.mkdir(exist_ok=True)
    fields = [{"name": name, "type": "string"} for name in names]
    schema = {"type": "record", "name": "Order", "fields": fields}
    (folder / "orders-value.avsc").write_text(json.dumps(schema))


def write_shop(folder, avro_dir):
    settings = f"catalog_id: shop\nfabric: PROD\navro_dir: {avro_dir}\n"
    write(folder / "shop", WITH_SCHEMA, {"datahub.yml": settings})


def is_no_change(result):
    return result["exit"] == 0 and not result["data"]["different"] and not result["warnings"]


def refusal(result):
    assert (result["exit"], codes(result["errors"])) == (2, ["no-base"])
    return "{location}: {message}".format_map(result["errors"][0])


@pytest.fixture
def top(tmp_path):
    """Two projects and a folder that holds none, on a new branch."""
    top = new_repository(tmp_path / "repo")
    lay_out(top, PROJECTS)
    (top / "docs").mkdir()
    (top / "docs/index.md").write_text("Orders")
    start_change(top)
    return top


def test_each_given_folder_is_compared_in_any_order(top):
    drop_mail(top / WRITER)
    for words in [WRITER, READER], ["docs/", f"{READER}/", f"{WRITER}/"], [READER, ".", WRITER]:
        result = review(top, *words)
        assert (result["exit"], found(result), result["data"]["limits"]) == (1, BREAK, [])
    assert found(review(top.parent, f"repo/{READER}", str(top / WRITER))) == BREAK


def test_folders_without_any_project_are_refused(top):
    for words in ["docs"], [WRITER, "nowhere"], ["docs/index.md"]:
        assert codes(review(top, *words)["errors"]) == ["cannot-read"]


def test_a_project_that_was_not_given_is_named(top):
    drop_mail(top / WRITER)
    write(top / "untracked", SHOP)
    write(top / ".cache/copy", SHOP)
    result = review(top, WRITER)
    [limit] = result["data"]["limits"]
    assert f"'{READER}' and 'untracked'" in limit
    assert not result["data"]["text"].startswith("Nothing breaks")


@pytest.mark.parametrize("words", [["streams/orders", READER], [READER, "streams"]])
def test_a_moved_folder_is_followed(top, words):
    (top / "streams").mkdir()
    git(top, "mv", WRITER, "streams/orders")
    assert is_no_change(review(top, *words))
    drop_mail(top / "streams/orders")
    assert found(review(top, *words)) == BREAK


def test_a_project_that_moves_out_of_the_given_folder_is_followed(top):
    lay_out(top / "teams", PROJECTS)
    git(top, "rm", "-r", WRITER, READER)
    start_change(top)
    git(top, "mv", f"teams/{WRITER}", "orders")
    assert is_no_change(review(top, "teams"))
    drop_mail(top / "orders")
    assert found(review(top, "teams")) == BREAK


def test_a_move_among_projects_that_were_not_given_is_no_deletion(top):
    git(top, "mv", WRITER, "orders")
    assert is_no_change(review(top, READER))


@pytest.mark.parametrize("words", [["docs/", f"{READER}/"], [WRITER, READER]])
def test_a_deleted_folder_is_compared_although_a_glob_misses_it(top, words):
    shutil.rmtree(top / WRITER)
    assert found(review(top, *words)) == NO_WRITER


def test_a_deleted_project_elsewhere_counts_only_if_it_shares_a_topic(top):
    (top / "far").mkdir()
    git(top, "mv", WRITER, "far/orders")
    write(top / "far/unrelated", SHOP)
    start_change(top)
    git(top, "rm", "-r", "far/unrelated")
    assert is_no_change(review(top, READER))
    git(top, "rm", "-r", "far")
    assert found(review(top, READER)) == NO_WRITER


@pytest.mark.parametrize("words", [[], ["a team", WRITER], [WRITER, "a team"]])
def test_a_clone_inside_the_working_tree_is_a_neighbour(top, words):
    git(top, "rm", "-r", READER)
    start_change(top)
    commit(new_repository(top / "a team"), {READER: PROJECTS[READER]})
    assert is_no_change(review(top, *words))
    drop_mail(top / WRITER)
    assert found(review(top, *words)) == BREAK


def test_a_macro_includes_a_file_of_any_suffix(top):
    macro = "SELECT {% include 'parts/columns.txt' %} FROM {{ source('raw') }}"
    files = {"macros/pick.sql.j2": macro, "macros/parts/columns.txt": "id, mail"}
    models = "models: [{name: clean, macro: pick, materialized: flink}]\n"
    write(top / WRITER, SHOP + models, files)
    start_change(top)
    assert is_no_change(review(top))
    (top / WRITER / "macros/parts/columns.txt").write_text("id")
    assert found(review(top)) == BREAK


def test_schemas_beside_the_given_folder_are_those_of_the_base(top):
    write_shop(top, "../avro")
    write_schema(top / "avro", "id", "mail")
    start_change(top)
    assert is_no_change(review(top, "shop"))
    write_schema(top / "avro", "id")
    assert found(review(top, "shop")) == LOST_MAIL


@posix_only
@pytest.mark.parametrize("avro_dir", ["../../avro", "../..", "link"])
def test_schemas_outside_the_repository_are_the_same_on_both_sides(top, avro_dir):
    write_shop(top, avro_dir)
    write_schema(top.parent / "avro", "id", "mail")
    write_schema(top.parent, "id", "mail")
    (top / "shop/link").symlink_to("../../avro")
    start_change(top)
    assert is_no_change(review(top, "shop"))


def test_an_absolute_avro_dir_in_the_repository_is_refused(top):
    write_shop(top, top / "avro")
    write_schema(top / "avro", "id", "mail")
    start_change(top)
    assert "shop/datahub.yml: avro_dir names" in refusal(review(top, "shop"))


@posix_only
@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_file_that_is_a_link_has_the_content_of_the_base(top, is_absolute):
    file, target = top / WRITER / "stream_project.yml", top / "docs/orders.txt"
    file.rename(target)
    file.symlink_to(target if is_absolute else "../docs/orders.txt")
    start_change(top)
    assert is_no_change(review(top, WRITER, READER))
    drop_mail(top / WRITER)
    assert "loses column 'mail'" in review(top, WRITER, READER)["data"]["text"]


@posix_only
def test_a_link_to_a_folder_is_followed_as_each_side_has_it(top):
    lay_out(top / ".v1", PROJECTS)
    lay_out(top / ".v2", NO_MAIL)
    git(top, "rm", "-r", WRITER, READER)
    (top / "live").symlink_to(".v1")
    start_change(top)
    (top / "new link").symlink_to(".v1")
    assert is_no_change(review(top, "new link"))
    (top / "live").unlink()
    (top / "live").symlink_to(".v2")
    assert found(review(top, "live")) == BREAK


@posix_only
def test_a_link_to_the_repository_is_followed(top):
    (top.parent / "shortcut").symlink_to(top)
    drop_mail(top / WRITER)
    assert found(review(top.parent, "shortcut")) == BREAK


@pytest.fixture
def with_submodule(top):
    """The writer is a submodule, whose own main is ahead of the commit that is recorded."""
    team = new_repository(top.parent / "team")
    shutil.move(top / WRITER / "stream_project.yml", team)
    commit(team)
    (top / WRITER).rmdir()
    commit(top)
    git(top, "submodule", "add", team.as_uri(), "a team")
    start_change(top)
    drop_mail(team)
    commit(team)
    return top


def test_a_submodule_is_compared_at_its_recorded_commit(with_submodule):
    top = with_submodule
    assert is_no_change(review(top))
    git(top / "a team", "pull")
    commit(top)
    for words in [], ["a team", READER]:
        assert found(review(top, *words)) == BREAK
    assert found(review(top.parent, "repo/a team", f"repo/{READER}")) == BREAK


def test_a_submodule_that_was_not_updated_is_refused(with_submodule):
    top = with_submodule
    git(top / "a team", "pull")
    commit(top)
    git(top / "a team", "checkout", "HEAD~1")
    for words in [], ["a team", READER]:
        assert "a team: this submodule is not at the commit" in refusal(review(top, *words))


def test_a_submodule_may_be_moved_or_deleted(with_submodule):
    top = with_submodule
    git(top, "mv", "a team", "orders")
    assert is_no_change(review(top))
    git(top, "rm", "--force", "orders")
    assert found(review(top)) == NO_WRITER


def test_a_submodule_that_is_not_checked_out_is_refused_with_a_fix_that_works(with_submodule):
    git(with_submodule.parent, "clone", with_submodule.as_uri(), "clone")
    top = with_submodule.parent / "clone"
    for words in [], ["a team", READER]:
        message = refusal(review(top, *words, base="origin/main"))
        assert "git submodule update --init" in message
        assert "name the projects' folders" in message
    assert is_no_change(review(top, READER, base="origin/main"))
    git(top, "submodule", "update", "--init")
    assert is_no_change(review(top, base="origin/main"))


def test_a_submodule_without_the_commit_of_the_base_is_refused(with_submodule):
    git(with_submodule / "a team", "pull")
    commit(with_submodule)
    arguments = "--recurse-submodules", "--shallow-submodules", with_submodule.as_uri(), "clone"
    git(with_submodule.parent, "clone", *arguments)
    result = review(with_submodule.parent / "clone", base="origin/main")
    assert "a team: this submodule's commit in the base" in refusal(result)


def test_schemas_in_a_submodule_are_those_of_its_recorded_commit(top):
    schemas = new_repository(top.parent / "schemas")
    write_schema(schemas, "id", "mail")
    commit(schemas)
    git(top, "submodule", "add", schemas.as_uri(), "avro")
    write_shop(top, "../avro")
    start_change(top)
    write_schema(top / "avro", "id")
    assert found(review(top, "shop")) == LOST_MAIL
    git(top, "submodule", "deinit", "--force", "avro")
    assert "avro: this submodule is not checked out" in refusal(review(top, "shop"))


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_that_hides_a_project_is_refused_with_a_fix_that_works(top, index):
    git(top, "sparse-checkout", "set", index, READER)
    for words in [], [WRITER, READER]:
        assert "git sparse-checkout add" in refusal(review(top, *words))
    result = review(top, READER)
    assert is_no_change(result)
    assert WRITER in result["data"]["limits"][0]


def test_a_sparse_checkout_that_hides_what_a_project_reads_is_refused(top):
    write_shop(top, "../avro")
    write_schema(top / "avro", "id", "mail")
    write(top / "other", SHOP, {"models/more.yml": "models: [{name: more}]"})
    start_change(top)
    git(top, "sparse-checkout", "set", "--no-cone", "/shop/", "/other/*.yml")
    assert "avro/orders-value.avsc: a sparse" in refusal(review(top, "shop"))
    assert "other/models/more.yml: a sparse" in refusal(review(top, "other"))


def test_a_partial_clone_needs_only_the_files_of_its_projects(top):
    (top / "docs/site.yml").write_text("title: Orders")
    start_change(top)
    git(top, "config", "uploadpack.allowFilter", "true")
    git(top.parent, "clone", "--filter=blob:none", "--sparse", top.as_uri(), "clone")
    clone = top.parent / "clone"
    git(clone, "sparse-checkout", "set", WRITER, READER)
    drop_mail(clone / WRITER)
    assert found(review(clone, base="origin/main")) == BREAK
