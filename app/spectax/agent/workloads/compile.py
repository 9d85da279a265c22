"""A clean build with make: of a copy of the user's tree, or of a generated C project."""

import os
import re
import shutil
from pathlib import Path
from typing import ClassVar

from pydantic import Field, PositiveInt

from spectax.agent.errors import WorkloadError
from spectax.agent.process.launch import Launch, tool_environment
from spectax.agent.process.programs import Program, install
from spectax.agent.process.workspace import Workspace
from spectax.agent.run.measuring import Sample, timed
from spectax.agent.workloads import base, project
from spectax.agent.workloads.base import Case, Workload
from spectax.agent.workloads.settings import WorkloadOption, WorkloadSettings
from spectax.model import workloads as slugs
from spectax.model.bundle import Name
from spectax.model.values import Value

MAKE = Program("make", remedy=install(debian="make", red_hat="make"))
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
# Only make knows what a build uses: a Makefile's own values outrank the environment's.
_QUESTION = (
    "spectax-tools: ; @:$(info spectax compiler=$(shell $(CC) --version 2>/dev/null | head -n 1))"
    "$(info spectax CFLAGS=$(CFLAGS))$(info spectax LDFLAGS=$(LDFLAGS))"
)
_ANSWER = re.compile(r"^spectax (\w+)= *(\S.{0,999})", re.MULTILINE)


class CompileSettings(WorkloadSettings):
    tree: Path | None = None
    target: Name | None = None
    jobs: PositiveInt | None = None
    files: int = Field(300, ge=1, le=10_000)


class Compile(Workload):
    name = slugs.COMPILE
    settings_model = CompileSettings
    quick: ClassVar = {"files": 16}
    options = (
        WorkloadOption(
            "--tree", key="tree", help="a tree to build.", metavar="DIR", value_type=Path
        ),
        WorkloadOption("--jobs", key="jobs", help="make's jobs.", metavar="N", value_type=int),
    )
    format = "time"
    settings: CompileSettings

    def __init__(self, settings: CompileSettings) -> None:
        super().__init__(settings)
        self.jobs = settings.jobs or len(os.sched_getaffinity(0))

    def programs(self) -> list[Program]:
        return [MAKE, _compiler()]

    def check(self, parent: Path) -> None:
        tree = self.settings.tree
        if tree and not any((tree / name).is_file() for name in _MAKEFILES):
            raise WorkloadError(f"{tree} holds no Makefile; name a tree that is ready for `make`")
        if tree and (tree / "CMakeCache.txt").exists():
            raise WorkloadError(
                f"CMake's Makefiles name {tree} itself, so a copy would clean and build there; "
                "time it in place: --command 'cmake --build DIR --clean-first' --test NAME"
            )
        if tree and parent.resolve().is_relative_to(tree.resolve()):
            raise WorkloadError(f"{tree} cannot be copied into itself; name another --work-dir")

    def cases(self) -> list[Case]:
        settings = self.settings
        params: dict[str, Value] = {"jobs": settings.jobs or "all"}
        if settings.tree:
            params["project"] = settings.tree.resolve().name
            seconds = 60.0
        else:
            params.update(project="generated", files=settings.files)
            seconds = 0.2 * settings.files / self.jobs
        if settings.target:
            params["target"] = settings.target
        return [Case("clean build", seconds=seconds, test="clean build", params=params)]

    def prepare(self, workspace: Workspace) -> None:
        if tree := self.settings.tree:
            # `make clean` must never run in the user's own tree.
            _copy(workspace, tree)
            _require_cleaning_in_copy(workspace, tree)
        else:
            project.generate(workspace.folder / "tree", self.settings.files)

    def versions(self, workspace: Workspace) -> dict[str, Value]:
        question = _make(workspace, "--no-print-directory", f"--eval={_QUESTION}", "spectax-tools")
        answers = _ANSWER.findall(workspace.run(question, check=False))
        # Two trees may well be built in two ways, on one configuration.
        whose = f"{self.settings.tree.resolve().name} " if self.settings.tree else ""
        return {
            "make": base.version_of(workspace, MAKE),
            # Of a Makefile that calls itself, the inner make answers first, and does the building.
            **{whose + name: value.strip() for name, value in reversed(answers)},
        }

    def take(self, workspace: Workspace, case: Case, *, warming: bool) -> Sample:
        workspace.run(_make(workspace, "clean"))
        stamp = workspace.folder / "cleaned"
        stamp.touch()
        targets = (self.settings.target or "").split()
        jobs = self.settings.jobs or len(workspace.pinning.client) or self.jobs
        sample = timed(workspace, _make(workspace, "--silent", f"--jobs={jobs}", *targets))
        if not _written_since(workspace.folder / "tree", stamp):
            raise WorkloadError(
                "make wrote no file in the tree, so this was no clean build of it; "
                "`make clean` should remove what `make` builds"
            )
        return sample


def _compiler() -> Program:
    """The compiler that make would use. `CC` may hold options too: `gcc -m32`."""
    name, *_ = os.environ.get("CC", "").split() or ["cc"]
    return Program(name, remedy=install(debian="build-essential", red_hat="gcc"))


def _copy(workspace: Workspace, tree: Path) -> None:
    with workspace.ticking():
        try:
            ignore = shutil.ignore_patterns(".git")
            shutil.copytree(tree, workspace.folder / "tree", symlinks=True, ignore=ignore)
            _keep_links_inside(workspace.folder.resolve() / "tree", tree.resolve())
        except shutil.Error as error:
            [failures] = error.args
            _source, _destination, cause = failures[0]
            raise WorkloadError(f"{tree} cannot be copied: {cause}") from None


def _keep_links_inside(copy: Path, tree: Path) -> None:
    """Let no link lead out of the copy, as `make clean` would follow it to the user's files."""
    paths = [Path(at, name) for at, folders, files in os.walk(copy) for name in folders + files]
    for link in filter(Path.is_symlink, paths):
        if Path(os.path.realpath(link)).is_relative_to(copy):
            continue
        target = Path(os.path.realpath(tree / link.relative_to(copy)))
        link.unlink()
        if target.is_relative_to(tree):
            link.symlink_to(copy / target.relative_to(tree))
        elif tree.is_relative_to(target) or copy.is_relative_to(target):
            raise WorkloadError(f"{tree} cannot be copied: {link.name} links to all of {target}")
        elif target.is_dir():
            shutil.copytree(target, link, ignore_dangling_symlinks=True)
        elif target.is_file():
            shutil.copy2(target, link)


def _require_cleaning_in_copy(workspace: Workspace, tree: Path) -> None:
    """Refuse a Makefile whose `clean` names the user's own tree, by what make says it would do."""
    commands = workspace.run(_make(workspace, "--dry-run", "clean"), check=False)
    commands = commands.replace(str(workspace.folder), "")
    for path in {str(tree.absolute()), str(tree.resolve())}:
        if re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w.-])", commands):
            raise WorkloadError(
                f"`make clean` names {path} itself, so even in a copy it would delete your files; "
                "use relative paths, or time the build in place with --command"
            )


def _written_since(tree: Path, stamp: Path) -> bool:
    moment = stamp.stat().st_ctime_ns
    files = (Path(parent, name) for parent, _, names in os.walk(tree) for name in names)
    return any(file.lstat().st_ctime_ns >= moment for file in files)


def _make(workspace: Workspace, *arguments: str) -> Launch:
    tree = workspace.folder / "tree"
    environment = {
        **tool_environment(),
        # A compiler cache would turn a build into a copy.
        "CCACHE_DISABLE": "1",
        "TMPDIR": str(workspace.folder),
        # A Makefile's $(PWD) would otherwise be the user's folder, and be cleaned.
        "PWD": str(tree),
    }
    # As arguments, a variant's values outrank the Makefile's own, and so do take effect.
    variant = [f"{name}={value}" for name, value in workspace.variant.environment.items()]
    return Launch(
        [base.path_of(MAKE), *variant, *arguments],
        cwd=tree,
        environment=environment,
        may_stray=True,
    )
