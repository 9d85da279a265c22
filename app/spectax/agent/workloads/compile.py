"""A clean build with make: of a copy of the user's tree, or of a generated C project."""

import os
import shutil
from pathlib import Path

from spectax.agent.errors import WorkloadError
from spectax.agent.measuring import Sample, timed
from spectax.agent.plan import CompileSettings
from spectax.agent.programs import MAKE, Program, compiler
from spectax.agent.site import Launch, Site, tool_environment
from spectax.agent.workloads import base, project
from spectax.agent.workloads.base import Case, Workload
from spectax.model.values import Value

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_BUILD_VARIABLES = ("CC", "CFLAGS", "LDFLAGS")


class Compile(Workload):
    name = "compile"
    format = "time"
    settings: CompileSettings

    def __init__(self, settings: CompileSettings) -> None:
        self.settings = settings
        self.jobs = settings.jobs or len(os.sched_getaffinity(0))

    def programs(self) -> list[Program]:
        return [MAKE, compiler(os.environ)]

    def check(self, parent: Path) -> None:
        tree = self.settings.tree
        if tree and not any((tree / name).is_file() for name in _MAKEFILES):
            raise WorkloadError(f"{tree} holds no Makefile; name a tree that is ready for `make`")
        if tree and parent.resolve().is_relative_to(tree.resolve()):
            raise WorkloadError(f"{tree} cannot be copied into itself; name another --work-dir")

    def cases(self) -> list[Case]:
        s = self.settings
        params: dict[str, Value] = {"jobs": s.jobs or "all"}
        if s.tree:
            params["project"], seconds = s.tree.resolve().name, 60.0
        else:
            params.update(project="generated", files=s.files)
            seconds = 0.2 * s.files / self.jobs
        if s.target:
            params["target"] = s.target
        return [Case("clean build", seconds, test="clean build", params=params)]

    def prepare(self, site: Site) -> None:
        if tree := self.settings.tree:
            # `make clean` must never run in the user's own tree.
            with site.ticking():
                ignore = shutil.ignore_patterns(".git")
                shutil.copytree(tree, site.folder / "tree", symlinks=True, ignore=ignore)
        else:
            project.generate(site.folder / "tree", self.settings.files)

    def versions(self, site: Site) -> dict[str, Value]:
        used = compiler({**os.environ, **site.variant.environment})
        about = site.run(Launch([base.path_of(used), "--version"]), check=False)
        return {
            "make": base.version_of(site, MAKE),
            "compiler": about.partition("\n")[0],
            **{name: os.environ[name] for name in _BUILD_VARIABLES if os.environ.get(name)},
        }

    def take(self, site: Site, case: Case, warming: bool) -> Sample:
        site.run(_make(site, "clean"))
        targets = (self.settings.target or "").split()
        return timed(site, _make(site, "--silent", f"--jobs={self.jobs}", *targets))


def _make(site: Site, *arguments: str) -> Launch:
    tree = site.folder / "tree"
    # A compiler cache would turn a build into a copy. The site's removal takes the temporary files.
    environment = {**tool_environment(), "CCACHE_DISABLE": "1", "TMPDIR": str(site.folder)}
    return Launch([base.path_of(MAKE), *arguments], cwd=tree, environment=environment)
