"""The files of a repository and its submodules: in the working tree, and in a copy of the base.

Either tree is asked to provide the files that projects read. The copy then writes them out, so a
large repository costs no more than its projects. A file that a tree cannot provide stops the
command, since a project that lacks it would be compared wrongly.
"""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from streamt_datahub.base.system import ReviewError, os_cause
from streamt_datahub.project.folder import PROJECT_FILES
from streamt_datahub.workspace import git

_OR_NAME = "or name the projects' folders"
_SPARSE = (
    "a sparse checkout leaves this out, and a project needs it; "
    f"fetch it with `git sparse-checkout add`, {_OR_NAME}"
)
_NOT_CHECKED_OUT = (
    "this submodule is not checked out; fetch it with `git submodule update --init --recursive` "
    f"(in GitHub Actions, check out with `submodules: recursive`), {_OR_NAME}"
)
_OTHER_COMMIT = (
    "this submodule is not at the commit that the change records; "
    "run `git submodule update --recursive`, or record its present commit with `git add`"
)
_NO_HISTORY = (
    "this submodule's commit in the base is not in the clone; fetch the submodule's whole history "
    f"(in GitHub Actions, check out with `fetch-depth: 0`), {_OR_NAME}"
)


class Tree:
    """Paths are absolute, and `root` holds no link."""

    def __init__(self, root: Path, top: Path) -> None:
        self.root = root
        # The top of the working tree, by which a message names a path.
        self.top = top
        # Sorted. A submodule whose files are not known is listed as one file.
        self.files: list[str] = []
        self.links: set[str] = set()
        # Each submodule's recorded commit.
        self.submodules: dict[str, str] = {}
        # Why each of these cannot be provided.
        self.gaps: dict[str, str] = {}

    def holds(self, path: str) -> bool:
        return Path(path).is_relative_to(self.root)

    def in_working_tree(self, path: str) -> str:
        return str(self.top / os.path.relpath(path, self.root)) if self.holds(path) else path

    def at_or_beneath(self, path: str) -> list[str]:
        start = os.path.join(path, "")
        end = start[:-1] + chr(ord(os.sep) + 1)
        beneath = self.files[bisect_left(self.files, start) : bisect_left(self.files, end)]
        return [path] if self.has_file(path) else beneath

    def has_file(self, path: str) -> bool:
        at = bisect_left(self.files, path)
        return self.files[at : at + 1] == [path]

    def projects(self) -> list[str]:
        """The folder of every project, hidden folders aside."""
        folders = (os.path.dirname(e) for e in self.files if os.path.basename(e) in PROJECT_FILES)
        return [each for each in dict.fromkeys(folders) if not is_hidden(each, str(self.root))]

    def provide(self, files: Iterable[str]) -> None:
        for file in files:
            if file in self.gaps:
                raise ReviewError("no-base", as_shown(self.in_working_tree(file)), self.gaps[file])

    def follow(self, path: str) -> str:
        """The path without links. Each link and submodule on its way is provided."""
        provided: set[str] = set()
        while True:
            real = os.path.realpath(path)
            way = {real, *map(str, Path(real).parents)}
            if not (steps := (way & self.links | way & self.gaps.keys()) - provided):
                return real
            self.provide(sorted(steps))
            provided |= steps

    def provide_beneath(self, paths: Iterable[str], choose: Callable[[str], list[str]]) -> None:
        """Provide the files that `choose` picks for each path, and for each link among them."""
        seen: set[str] = set()
        while reached := sorted({self.follow(each) for each in paths} - seen):
            seen.update(reached)
            self.provide(files := [file for each in reached for file in choose(each)])
            paths = self.links.intersection(files)

    def _add(self, folder: Path, entry: git.Entry) -> str:
        path = os.path.normpath(os.path.join(folder, entry.path))
        if entry.mode == git.LINK:
            self.links.add(path)
        elif entry.mode == git.SUBMODULE:
            self.submodules[path] = entry.object_id
        return path


class WorkingTree(Tree):
    def __init__(self, top: Path) -> None:
        super().__init__(top, top)
        self.files = sorted(set(self._read(top)))

    def _read(self, top: Path) -> Iterator[str]:
        yield from (str(top / each) for each in git.untracked(top, PROJECT_FILES))
        for entry in git.entries(git.Repository(top)):
            path = self._add(top, entry)
            is_submodule = entry.mode == git.SUBMODULE
            if is_submodule and _is_repository(path):
                yield from self._read(Path(path))
                continue
            if is_submodule:
                self.gaps[path] = _NOT_CHECKED_OUT
            elif entry.is_skipped and not os.path.lexists(path):
                self.gaps[path] = _SPARSE
            elif os.path.basename(path) in PROJECT_FILES and not os.path.lexists(path):
                continue  # Deleted, and not yet staged.
            yield path

    def checked_out_submodules(self) -> list[str]:
        return [each for each in self.submodules if _is_repository(each)]

    def mark_stale_submodules(self, base: "BaseTree") -> None:
        """Refuse a submodule that the change moves to a commit which is not checked out."""
        for path in self.checked_out_submodules():
            recorded = self.submodules[path]
            if recorded != base.submodules.get(base.counterpart(path)) and (
                recorded != git.commit_named(git.Repository(Path(path)), "HEAD")
            ):
                self.gaps[path] = _OTHER_COMMIT
                self.files.insert(bisect_left(self.files, path), path)

    def is_foreign(self, path: str) -> bool:
        """Whether a path without links is outside this repository, or in a clone within it."""
        between = [each for each in (Path(path), *Path(path).parents) if self.root in each.parents]
        return not self.holds(path) or any(
            _is_repository(str(each)) and str(each) not in self.submodules for each in between
        )


class BaseTree(Tree):
    """A commit's files, in a temporary folder."""

    def __init__(self, working: WorkingTree, commit: str, scratch: Path) -> None:
        # As deep as the working tree, so that a path which leaves the repository stays in scratch.
        self._mirror = scratch / "tree"
        super().__init__(self._mirror.joinpath(*working.root.parts[1:]), working.root)
        self._scratch, self._working = scratch, working
        # For each file that is not yet written: where its repository goes, and its path in that.
        self._unwritten: dict[str, tuple[Path, str]] = {}
        self._repositories: dict[Path, git.Repository] = {}
        self._read(git.Repository(working.root), commit, self.root)
        self.files = sorted([*self._unwritten, *self.gaps])

    def counterpart(self, path: str) -> str:
        """Where the copy has a path of the working tree."""
        return os.path.normpath(self.root / os.path.relpath(path, self.top))

    def _read(self, repository: git.Repository, commit: str, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        index = self._scratch / f"index-{len(self._repositories)}"
        repository = self._repositories[folder] = repository._replace(index_file=index)
        git.read_commit(repository, commit)
        for entry in git.entries(repository):
            path = self._add(folder, entry)
            if entry.mode != git.SUBMODULE:
                self._unwritten[path] = folder, entry.path
            elif history := self._history(repository, entry, path):
                self._read(git.Repository(Path(path), git_dir=history), entry.object_id, Path(path))
            else:
                self.gaps[path] = _NO_HISTORY

    def _history(self, parent: git.Repository, entry: git.Entry, path: str) -> Path | None:
        """The Git folder that has a submodule's commit. The change may move or delete it."""
        present = self.in_working_tree(path)

        def candidates() -> Iterator[Path]:
            if _is_repository(present):
                yield git.git_dir_of(Path(present))
            yield (parent.git_dir or git.git_dir_of(parent.folder)) / "modules" / entry.path
            if present not in self._working.submodules:
                yield from map(git.git_dir_of, map(Path, self._working.checked_out_submodules()))

        for git_dir in candidates():
            if git.commit_named(git.Repository(self.root, git_dir=git_dir), entry.object_id):
                return git_dir
        return None

    def provide(self, files: Iterable[str]) -> None:
        super().provide(files := list(files))
        written = {each: self._unwritten.pop(each) for each in files if each in self._unwritten}
        paths: dict[Path, list[str]] = {}
        for folder, path in written.values():
            paths.setdefault(folder, []).append(path)
        for folder, each in paths.items():
            git.check_out(self._repositories[folder], each, folder)
        for link in filter(os.path.islink, self.links & written.keys()):
            self._keep_in_copy(link)

    def _keep_in_copy(self, link: str) -> None:
        """Point a link into the copy, if it names the working tree by an absolute path."""
        target = os.readlink(link)
        if os.path.isabs(target) and self._working.holds(real := os.path.realpath(target)):
            os.unlink(link)
            os.symlink(self.counterpart(real), link)

    def follow(self, path: str) -> str:
        """What lies outside the repository has no history here, so both sides share it."""
        real = super().follow(path)
        if not self.holds(real) and Path(real).is_relative_to(self._mirror):
            outside = Path(self.top.anchor) / Path(real).relative_to(self._mirror)
            try:
                _share(outside, Path(real))
            except OSError as error:
                problem = f"the base cannot use what is outside the repository: {os_cause(error)}"
                raise ReviewError("no-base", str(outside), problem) from None
        return real


def _share(outside: Path, mirrored: Path) -> None:
    if not outside.exists():
        return
    mirrored.parent.mkdir(parents=True, exist_ok=True)
    if not mirrored.exists():
        mirrored.symlink_to(outside, outside.is_dir())
        return
    for name in set(os.listdir(outside)) - set(os.listdir(mirrored)):
        (mirrored / name).symlink_to(outside / name, (outside / name).is_dir())


def _is_repository(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def is_hidden(path: str, folder: str) -> bool:
    """Whether a path at or beneath the folder has a hidden name on its way from there."""
    return f"{os.sep}." in path[len(folder) :]


def as_shown(path: str) -> str:
    """A path as the user would type it in the current folder."""
    try:
        return os.path.relpath(path)
    except ValueError:  # On Windows, another drive.
        return path
