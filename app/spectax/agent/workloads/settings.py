"""What a workload declares its settings and its command-line options with."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

T = TypeVar("T")


def as_list(value: Any) -> list[Any]:
    """A list, from a list, a single value, or text with commas or spaces between its words."""
    if isinstance(value, str):
        return [word for word in re.split(r"[,\s]+", value.lower()) if word]
    return value if isinstance(value, list) else [value]


Several = Annotated[
    list[T],
    BeforeValidator(as_list),
    AfterValidator(lambda values: list(dict.fromkeys(values))),
    Field(min_length=1),
]
"""A setting with one or more values. A value that is given twice counts once."""


def split_names(value: Any, built_in: Sequence[Any]) -> Any:
    """A list of built-in names and of files, from text with commas. A file keeps its spelling."""
    if not isinstance(value, str):
        return value
    words = as_list(value)
    if all(word in built_in for word in words):
        return words
    return [word.strip() for word in value.split(",") if word.strip()]


def one_or_more(value: Any) -> list[Any]:
    """A list, from a list or a single value. Unlike `as_list`, it leaves text whole."""
    return value if isinstance(value, list) else [value]


def _read_server_settings(table: Any, prefix: str = "") -> dict[str, str]:
    if not isinstance(table, dict):
        raise ValueError("should be a table of the server's settings")
    settings: dict[str, str] = {}
    for key, value in table.items():
        name = prefix + key.lower()
        if isinstance(value, dict):
            # TOML takes the dot in `auto_explain.log_analyze` for a table.
            settings |= _read_server_settings(value, f"{name}.")
        elif isinstance(value, bool):
            settings[name] = "yes" if value else "no"
        elif isinstance(value, str | int | float) and str(value).isprintable():
            settings[name] = str(value).strip()
        else:
            raise ValueError(f"{name!r} should be a number, true, false or one line of text")
        if not re.fullmatch(r"[a-z][\w.-]*", name, re.ASCII):
            raise ValueError(f"{name!r} is not the name of a setting")
    return dict(sorted(settings.items()))


ServerSettings = Annotated[dict[str, str], BeforeValidator(_read_server_settings)]
"""The user's settings for a server that the agent starts."""


class WorkloadSettings(BaseModel):
    """A workload's table in a plan. A `Path` in it is relative to the plan's file."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    warmups: NonNegativeInt = 1
    repeats: PositiveInt = 3
    timeout: PositiveFloat | None = None


class WorkloadOption(NamedTuple):
    """An option of `spectax run` that gives a setting. Several workloads may declare the same."""

    name: str
    """As it is typed: `--olap-scale`."""
    key: str
    """The setting that it gives."""
    help: str
    metavar: str = "LIST"
    value_type: Any = str
    is_address: bool = False
    """Whether its value may hold a password."""


CA_OPTION = WorkloadOption(
    "--ca-file",
    key="ca_file",
    help="the private CA that signed the server's certificate.",
    metavar="FILE",
    value_type=Path,
)
