"""The files of a study's folder that a pattern picks, with the host descriptions beside them."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import typer

from spectax.cli.options import read_bytes, tell
from spectax.client.http import FileToSend
from spectax.formats.host.description import MAX_CHARACTERS
from spectax.formats.importing.detect import describes_host
from spectax.formats.importing.pattern import PathPattern, folders_of, without_excluded
from spectax.formats.importing.repeats import words_in
from spectax.model.errors import InputError
from spectax.model.limits import DEFAULT_LIMITS
from spectax.model.phrases import count

# Half of a server's usual limits, which leaves room for the descriptions and the form itself.
_FILES_A_REQUEST = DEFAULT_LIMITS.max_import_runs // 2
_BYTES_A_REQUEST = DEFAULT_LIMITS.max_body_bytes // 2


class Study(NamedTuple):
    """Each file is named by its path within the study's folder."""

    results: list[FileToSend]
    descriptions: list[FileToSend]

    @property
    def files(self) -> list[FileToSend]:
        return [*self.results, *self.descriptions]

    def in_parts(self) -> list["Study"]:
        """Parts that each fit in one request, with the descriptions that their files need."""
        parts: list[list[FileToSend]] = [[]]
        size = 0
        for file in self.results:
            is_full = len(parts[-1]) == _FILES_A_REQUEST
            if parts[-1] and (is_full or size + len(file.content) > _BYTES_A_REQUEST):
                parts.append([])
                size = 0
            parts[-1].append(file)
            size += len(file.content)
        return [Study(part, self._descriptions_of(part)) for part in parts]

    def one_of_each_name(self) -> "Study":
        """The first file with each wording of a path. It shows what different parts would pool."""
        firsts: dict[tuple[str, ...], FileToSend] = {}
        for file in self.results:
            firsts.setdefault(words_in(file.name), file)
        return self._replace(results=list(firsts.values()))

    def _descriptions_of(self, results: Sequence[FileToSend]) -> list[FileToSend]:
        folders = {folder for file in results for folder in folders_of(file.name)}
        return [file for file in self.descriptions if folders_of(file.name)[-1] in folders]


def read_study(sources: Sequence[Path], pattern: PathPattern, exclude: Sequence[str] = ()) -> Study:
    if len(sources) != 1 or not sources[0].is_dir():
        raise InputError("--pattern", "is for one folder; give the folder that its paths start in")
    paths = dict(sorted(_walk(sources[0])))
    kept = without_excluded(list(paths), exclude)
    selection = pattern.select(kept)
    with typer.progressbar(
        selection.matching, label="Reading", file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as names:
        results = [FileToSend(name, read_bytes(paths[name])) for name in names]
    descriptions = [
        FileToSend(name, content)
        for name in selection.beside
        if paths[name].stat().st_size <= MAX_CHARACTERS
        and describes_host(content := read_bytes(paths[name]))
    ]
    others = len(kept) - len(results) - len(descriptions)
    excluded = f", and --exclude {len(paths) - len(kept):,}" if exclude else ""
    tell(
        f"Found {count(len(results), 'file')} of results and "
        f"{count(len(descriptions), 'host description')}; "
        f"the pattern leaves out {count(others, 'other file')}{excluded}."
    )
    return Study(results, descriptions)


def _walk(top: Path) -> Iterator[tuple[str, Path]]:
    """Every file within a folder that is not hidden, with its path from there."""

    def refuse(error: OSError) -> None:
        raise InputError(str(error.filename), f"cannot be read: {error.strerror}")

    for folder, folders, names in os.walk(top.absolute(), onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            if path.is_file():
                within = os.fsencode(path.relative_to(top.absolute()))
                yield within.decode(errors="replace"), path
