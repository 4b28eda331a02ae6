"""`streamt-datahub publish`: builds the projects, and runs the steps of a publish on them."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, cast

import typer

from streamt_datahub import api
from streamt_datahub.base.errors import Diagnostic, ExportError
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.system import as_typed
from streamt_datahub.base.text import escape, quote
from streamt_datahub.cli.deliver import EXPORT_CODES, deliver, write_stdout
from streamt_datahub.cli.options import (
    EnvOption,
    GlobalOptions,
    OutputOption,
    QuietOption,
    VerboseOption,
    merge_global_options,
)
from streamt_datahub.cli.review import progress_line
from streamt_datahub.datahub.identities import check_options
from streamt_datahub.datahub.plain import Json

if TYPE_CHECKING:
    from streamt_datahub.publish.flows import Task

commands = typer.Typer()

_DRIFT = Diagnostic("server", "drift", "DataHub differs from the projects; publish without --check")
_ERASED = Diagnostic(
    "server", "erased", "a crawler has erased some of what we wrote; a publish puts it back"
)
_INTERRUPTED = Diagnostic("server", "interrupted", "stopped by Ctrl-C; publish again to finish")


class _Request(NamedTuple):
    paths: Sequence[str]
    neighbours: Sequence[str]
    env: str | None
    server: str | None
    server_version: str | None
    dry_run: bool
    check: bool
    remove: bool
    force: bool
    drop_unknown: bool
    catalog_id: str | None
    fabric: str | None


def _flag(name: str, help_text: str) -> Any:
    return typer.Option(name, help=help_text)


def _text(name: str, metavar: str, help_text: str, **more: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=help_text, **more)


@commands.command(short_help="Make a DataHub server agree with the projects.")
def publish(
    context: typer.Context,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="A project, or a folder of them. [default: .]"),
    ] = None,
    neighbours: Annotated[
        list[str] | None,
        _text("--with", "PATH", "Neighbours that are not published. May be repeated."),
    ] = None,
    env: EnvOption = None,
    server: Annotated[
        str | None,
        _text("--server", "URL", "DataHub's GMS. [default: $DATAHUB_GMS_URL, or ~/.datahubenv]"),
    ] = None,
    server_version: Annotated[
        str | None,
        _text("--server-version", "X.Y", "DataHub's release, if the server does not say."),
    ] = None,
    dry_run: Annotated[bool, _flag("--dry-run", "Show the plan, and write nothing.")] = False,
    check: Annotated[bool, _flag("--check", "As --dry-run, and fail on drift.")] = False,
    remove: Annotated[bool, _flag("--remove", "Retire the projects whole.")] = False,
    force: Annotated[bool, _flag("--force", "Allow a plan that looks like a mistake.")] = False,
    drop_unknown: Annotated[
        bool, _flag("--drop-unknown", "Also retire classes, columns and edges that are in doubt.")
    ] = False,
    catalog_id: Annotated[
        str | None,
        _text("--catalog-id", "ID", "With --remove: a project that is gone.", parser=as_typed),
    ] = None,
    fabric: Annotated[str | None, _text("--fabric", "NAME", "Goes with --catalog-id.")] = None,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Build the projects, show a plan against DataHub, write what differs, and read it back.

    What an earlier publish wrote and the projects now lack is retired, so publishing an older
    commit is the undo. What others wrote stays, and so does what this run cannot confirm. The
    token comes from $DATAHUB_GMS_TOKEN, or ~/.datahubenv.

    \b
    Example:
      streamt-datahub publish --server http://localhost:8080 --dry-run

    Exit status: 0 done; 1 a failure, or drift with --check; 2 wrong usage.
    """
    if server_version is not None and not re.fullmatch(
        r"v?[0-9]{1,4}(\.[0-9]{1,4})+", server_version
    ):
        context.fail("--server-version must be a release of DataHub, such as 1.3.0.")
    if dry_run and check:
        context.fail("Give one of --dry-run and --check.")
    if catalog_id is not None or fabric is not None:
        if catalog_id is None or fabric is None or not remove:
            context.fail("--catalog-id and --fabric go together, and only with --remove.")
        if paths or neighbours:
            context.fail("Give folders or --catalog-id, not both.")
        if env is not None:
            context.fail("--catalog-id takes no --env, since --fabric says where the project is.")
    where = paths or ["."], neighbours or [], env, server, server_version
    request = _Request(*where, dry_run, check, remove, force, drop_unknown, catalog_id, fabric)
    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub publish", lambda: _Run(request, settings).outcome(), settings, EXPORT_CODES)


class _Run:
    """One publish. A failure is reported with the warnings and the plan that came before it."""

    def __init__(self, request: _Request, settings: GlobalOptions) -> None:
        self._request, self._settings = request, settings
        self._warnings: list[Diagnostic] = []
        self._data: Json = {}

    def outcome(self) -> Outcome:
        try:
            errors = self._publish()
        except KeyboardInterrupt:
            errors = [_INTERRUPTED]
        except ExportError as error:
            if error._finding_codes:
                raise
            errors = [Diagnostic(error.location, error.code, error.message, error._places)]
        warnings, status = sorted(self._warnings), int(bool(errors))
        return Outcome(b"", lambda: self._data, warnings, errors, status, groups_warnings=True)

    def _publish(self) -> list[Diagnostic]:
        from streamt_datahub.publish.address import address_warnings, find_address
        from streamt_datahub.publish.drift import ERASED
        from streamt_datahub.publish.report import plan_data, plan_lines, show
        from streamt_datahub.publish.server import Server
        from streamt_datahub.publish.steps import apply, prepare

        request = self._request
        address = find_address(request.server)
        task, errors = self._build()
        if errors:
            return errors
        self._warnings += address_warnings(address)
        quiet = self._settings.quiet
        with progress_line(quiet) as progress, closing(Server(address, progress)) as server:
            prepared = prepare(server, task, request.server_version)
        self._warnings += prepared.warnings
        shown = show(prepared)
        self._data = plan_data(shown)
        self._say(plan_lines(shown, self._settings.verbose))
        objections = [] if request.force else prepared.objections
        if request.dry_run or request.check:
            self._warnings += objections
            self._warnings += [_ERASED] if ERASED in prepared.no_drift.values() else []
            has_drift = any(each.key not in prepared.no_drift for each in prepared.plan.changes)
            return [_DRIFT] if request.check and has_drift else []
        if objections:
            return objections
        with progress_line(quiet) as progress, closing(Server(address, progress)) as server:
            apply(server, prepared)
        if prepared.plan.changes:
            self._say(["Published, and read back."])
        return []

    def _build(self) -> tuple["Task", list[Diagnostic]]:
        """What to publish, and the errors for which nothing may be sent."""
        from streamt_datahub.publish.flows import Task, flows_of, require_environment
        from streamt_datahub.workspace.builds import build_projects

        request = self._request
        if request.catalog_id is not None:
            identity = request.catalog_id, cast(str, request.fabric), None, None, None
            return Task({check_options(*identity, api.FLAGS).flow_urn: None}, remove=True), []
        projects = build_projects(request.paths, request.neighbours, request.env)
        if request.env is not None or os.environ.get("STREAMT_ENV"):
            require_environment(projects, "STREAMT_ENV" if request.env is None else "--env")
        task = Task(flows_of(projects), projects[0].workspace, request.remove, request.drop_unknown)
        if request.remove:
            return task, []
        for pipeline, _, warnings, *_ in projects:
            prefix = f"in the project {quote(as_typed(pipeline.path))}, " * (len(projects) > 1)
            self._warnings += [replace(each, message=prefix + each.message) for each in warnings]
        return task, self._check([each.pipeline.path for each in projects])

    def _check(self, folders: Sequence[str]) -> list[Diagnostic]:
        """The errors of `check`. It knows more than a build, so it reads the projects again."""
        from streamt_datahub.reports.checked import check_pipelines
        from streamt_datahub.review.rules import CAN_BE_IGNORED
        from streamt_datahub.workspace.builds import resolve_beside
        from streamt_datahub.workspace.load import load_project
        from streamt_datahub.workspace.policies import find_policy

        neighbours, env, errors = self._request.neighbours, self._request.env, list[Diagnostic]()
        projects = [load_project(folder, env) for folder in folders]
        pipelines, own = resolve_beside(projects, neighbours, env, "project"), len(projects)
        policy = find_policy([*self._request.paths, *folders], CAN_BE_IGNORED)
        # Ours come last, since a collision is reported for the later of two projects.
        for checked in check_pipelines([*pipelines[own:], *pipelines[:own]], policy)[-own:]:
            # A finding without a fix is a warning that the build has given.
            for each in (finding for finding in checked.findings if finding.fix):
                message = f"in {quote(each.file or '')}, {each.message}; {each.fix}"
                found = errors if checked.is_error(each) else self._warnings
                found.append(Diagnostic(each.location, each.code, message, each._places))
        return errors

    def _say(self, lines: Sequence[str]) -> None:
        if not (self._settings.as_json or self._settings.quiet):
            write_stdout("".join(f"{escape(line)}\n" for line in lines).encode())
