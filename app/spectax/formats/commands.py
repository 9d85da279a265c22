"""Command lines echoed above a tool's output, which may tell what the output does not."""

from collections.abc import Mapping

from spectax.formats.lines import as_name
from spectax.model.values import Value, param_value


def invocation(program: str) -> str:
    """The pattern of a line that runs `program`. Its field is the arguments."""
    return rf"(?:.{{0,300}}?[ /$#>`])?{program} ((?=-|[^\n]{{0,200}} -).{{1,2000}}+)"


def options_in(arguments: str, names: Mapping[str, str]) -> dict[str, Value]:
    """The values of the options in `names`, under their names there. A switch gives True."""
    found: dict[str, Value] = {}
    words = arguments.split()
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        option, _, value = (
            word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
        )
        if option in names:
            value = value or ("true" if following[0] in "-|>&;" else following)
            found[names[option]] = param_value(as_name(value.strip("'\"`;")))
    return found
