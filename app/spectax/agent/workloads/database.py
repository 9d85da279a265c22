"""What `oltp` and `olap` share: a PostgreSQL that the agent starts, or one that is running."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from pydantic import Field, PositiveFloat

from spectax.agent.errors import WorkloadError
from spectax.agent.process.launch import Launch
from spectax.agent.process.programs import Program
from spectax.agent.process.workspace import Workspace
from spectax.agent.service.postgres import (
    PSQL_OPTIONS,
    STAY_CONNECTED,
    RunningPostgres,
    with_remedies,
)
from spectax.agent.workloads import base, postgres
from spectax.agent.workloads.base import GIB, Workload
from spectax.agent.workloads.settings import ServerSettings, WorkloadOption, WorkloadSettings
from spectax.agent.workloads.sql_files import data_digest
from spectax.model.values import Value

DSN_OPTION = WorkloadOption(
    "--dsn", key="dsn", help="a running PostgreSQL to measure.", metavar="DSN", is_address=True
)
DISK_OPTION = WorkloadOption(
    "--disk-gib",
    key="disk_gib",
    help="the disk that the tests may fill on a running PostgreSQL.",
    metavar="N",
    value_type=float,
)
# These decide who can reach the server, and which files it writes.
_RESERVED = (
    *("listen_addresses", "port", "unix_socket_directories", "data_directory", "config_file"),
    *("hba_file", "ident_file", "external_pid_file", "primary_conninfo"),
)


class DatabaseSettings(WorkloadSettings):
    dsn: str | None = Field(None, repr=False)
    password_file: Path | None = None
    settings: ServerSettings = Field(default_factory=dict)
    data: Path | None = None
    writes: bool = False
    disk_gib: PositiveFloat | None = None


class DatabaseWorkload(Workload):
    """A workload on PostgreSQL. Where a method takes a database, None is the user's own."""

    settings: DatabaseSettings
    service: RunningPostgres | None

    def __init__(self, settings: DatabaseSettings) -> None:
        super().__init__(settings)
        if settings.dsn is not None:
            self.service = RunningPostgres(
                settings.dsn,
                settings.password_file,
                workload=self.name,
                tool=lambda name: base.path_of(postgres.tool(name)),
            )
        base.require_fitting(self, settings.settings, settings.password_file, _RESERVED)
        self._data_params: dict[str, Value] = {}
        if settings.data:
            self._data_params["data"] = data_digest(f"{self.name}.data", settings.data)

    @abstractmethod
    def databases(self) -> list[str]:
        """The databases that the agent makes for its tests."""

    @abstractmethod
    def uses_own_database(self) -> bool:
        """Whether any test runs in the database that the DSN names."""

    def data_database(self) -> str | None:
        """The database that `data` fills, if there is such a file."""
        return self.database("data") if self.settings.data else None

    def database(self, suffix: str) -> str:
        """The name of a database that the agent makes."""
        return f"{self.service.name}_{suffix}" if self.service else suffix

    def params(self) -> dict[str, Value]:
        return {**super().params(), **base.settings_params(self.settings.settings)}

    def data_params(self, database: str | None) -> dict[str, Value]:
        """The parameters that say whose data a test runs on."""
        if database is None and self.service:
            return {"database": self.service.database}
        return self._data_params

    def postgres_programs(self, *tools: str) -> list[Program]:
        if self.service:
            return [postgres.tool(name) for name in ("psql", *tools)]
        return postgres.programs(*tools)

    def check_service(self, needed_bytes: float) -> None:
        """Refuse a running server that the tests could harm. The built-in ones need this disk."""
        if not self.service:
            return
        self.service.check(
            creates_database=bool(self.databases()), creates_role=bool(self.settings.data)
        )
        if self.uses_own_database() and not self.settings.writes:
            self.service.require_read_only()
        if not needed_bytes:
            return
        free, allowed = self.service.free_bytes(), self.settings.disk_gib
        needed = math.ceil(10 * needed_bytes / GIB) / 10
        need = f"the built-in tests write up to {needed:g} GiB at {self.service.address}"
        if free is not None and free < needed_bytes:
            raise WorkloadError(f"{need}, which has {free / GIB:,.1f} free; use a smaller scale")
        if allowed and allowed < needed:
            raise WorkloadError(f"{need}, and --disk-gib allows {allowed:g}; use a smaller scale")
        if free is None and not allowed:
            raise WorkloadError(
                f"{need}, whose free disk cannot be seen from here; if it has the room, say so "
                f"with --disk-gib {needed:g}"
            )

    @contextmanager
    def borrow(self, workspace: Workspace) -> Iterator[None]:
        if not self.service:
            with with_remedies():
                yield
            return
        purpose = f"end the sessions named {self.service.name}"
        if self.databases():
            purpose = f"drop the database {', '.join(self.databases())}"
            if clearing := self.service.clearing_left_overs():
                workspace.run(clearing)
        roles = [role] if (role := self.data_database()) else []
        clearing = self.service.clearing_up(self.databases(), roles)
        with workspace.undoing(clearing, f"{purpose} at {self.service.address}"), with_remedies():
            yield

    def versions(self, workspace: Workspace) -> dict[str, Value]:
        if self.service:
            return {}
        return {
            "postgresql": base.version_of(workspace, postgres.SERVER),
            **base.settings_beyond_params(self.name, self.settings.settings),
        }

    def server(
        self, workspace: Workspace, defaults: Mapping[str, str | int]
    ) -> AbstractContextManager[object]:
        """Keep the agent's own server running. The user's settings outrank `defaults`."""
        if self.service:
            return nullcontext()
        return postgres.serve(workspace, {**defaults, **self.settings.settings})

    def client(
        self, workspace: Workspace, tool: str, *arguments: str | int | Path, database: str | None
    ) -> Launch:
        if self.service:
            read_only = database is None and not self.settings.writes
            return self.service.client(tool, *arguments, database=database, read_only=read_only)
        return postgres.client(workspace, tool, *arguments, database or "postgres")

    def psql(self, workspace: Workspace, *arguments: str, database: str | None) -> Launch:
        return self.client(workspace, "psql", *PSQL_OPTIONS, *arguments, database=database)

    def create_database(self, workspace: Workspace, database: str) -> None:
        # The template that is never in use, and that holds nothing of the user's.
        sql = f"create database {database} template template0"
        if not self.service:
            workspace.run(self.psql(workspace, f"--command={sql}", database=None))
            return
        if database == self.data_database():
            sql = self.service.confining(database)
        psql = self.service.client("psql", *PSQL_OPTIONS, database=None)
        workspace.run(psql._replace(stdin=workspace.private_file("create.sql", sql)))
        self.service.require_entry(database)

    def load(self, workspace: Workspace, script: Path, database: str) -> None:
        r"""Run a file of SQL from its own folder, where its `\copy` commands find their files."""
        enter = f"--command=\\cd {psql_text(str(script.absolute().parent))}"
        arguments = (*STAY_CONNECTED, enter, f"--file={script.name}")
        workspace.run(self.psql(workspace, *arguments, database=database))


def psql_text(text: str) -> str:
    """A text as one argument of a psql command."""
    return "'" + text.replace("\\", "\\\\").replace("'", "''").replace("\n", "\\n") + "'"
