"""The options of `spectax compare` that say what to compare."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spectax.model.errors import InputError
from spectax.model.values import squeeze

MOST_LISTED = 20


Query = dict[str, list[str]]
"""The arguments of a comparison's address. Each option has the name of its argument."""


def query_of(options: Mapping[str, Any]) -> Query:
    """The options that were given, of those that are arguments of a comparison."""
    from spectax.views.toolkit.compare_query import CompareQuery

    return {
        name: list(value) if isinstance(value, list | tuple) else [str(value)]
        for name in CompareQuery.model_fields
        if (value := options.get(name)) not in (None, (), [], "")
    }


def refuse(given: Query, names: Iterable[str], why: str) -> None:
    """An option that cannot take effect must not seem to."""
    for name in names:
        if name in given:
            raise InputError(f"--{name.replace('_', '-')}", why)


@dataclass
class FileOptions:
    """How `spectax compare` reads tools' output."""

    fields: Sequence[str]
    """Import options, each as NAME=VALUE."""
    pattern: str
    boot_per_file: bool

    def refuse(self, cause: str) -> None:
        """Refuse the first of them that was given."""
        given = {
            "--import": self.fields,
            "--pattern": self.pattern,
            "--boot-per-file": self.boot_per_file,
        }
        for flag, value in given.items():
            if value:
                raise InputError(flag, cause)


def with_config_ids(given: Query, configs: Sequence[tuple[str, str]]) -> Query:
    """The query with ids in place of labels. Each of `configs` is an id and a label."""
    return given | {
        name: [pick(f"--{name}", text, configs) for text in given[name]]
        for name in ("baseline", "config")
        if name in given
    }


def pick(option: str, given: str, choices: Sequence[tuple[str, str]]) -> str:
    """The id of the one of `choices`, each an id and a name, that `given` spells."""
    name = squeeze(given)
    found = (
        [(id_, label) for id_, label in choices if id_ == name]
        or [(id_, label) for id_, label in choices if squeeze(label) == name]
        or [(id_, label) for id_, label in choices if squeeze(label).casefold() == name.casefold()]
    )
    if len(found) == 1:
        [(chosen, _)] = found
        return chosen
    cause = "fits several; give an id" if found else "is not among those there are"
    raise InputError(option, f"{given!r} {cause}: {choices_text(found or choices)}")


def choices_text(choices: Sequence[tuple[str, str]]) -> str:
    shown = ", ".join(f"{name!r} ({id_})" for id_, name in choices[:MOST_LISTED])
    return f"{shown}, …" if len(choices) > MOST_LISTED else shown
