"""Options that several commands share."""

from typing import Annotated

import typer

ServerOption = Annotated[
    str | None,
    typer.Option("--server", envvar="SPECTAX_URL", metavar="URL", help="The server's address."),
]
TokenOption = Annotated[
    str | None,
    typer.Option(
        "--token", envvar="SPECTAX_TOKEN", metavar="TOKEN", help="From `spectax token create`."
    ),
]
