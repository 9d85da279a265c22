"""The `spectax` command."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import typer

# Each module has `register(app)`, and imports its heavy parts only when its command runs.
_COMMANDS = ("serve", "tokens", "host", "run", "upload", "compare", "archive", "examples")


def build_app() -> "typer.Typer":
    # Here, as every worker of a server imports this module.
    import typer

    app = typer.Typer(
        help="What CPU-vulnerability mitigations cost your workloads, on your machines.",
        no_args_is_help=True,
        add_completion=False,
        # Its tracebacks show local variables, and so could show a token.
        pretty_exceptions_enable=False,
    )
    for name in _COMMANDS:
        import_module(f"spectax.cli.{name}").register(app)
    return app


def main() -> None:
    from spectax.model.errors import ConflictError, GoneError, InputError, NotFoundError

    try:
        build_app()()
    except (InputError, NotFoundError, GoneError, ConflictError, OSError) as error:
        print(f"spectax: {error}", file=sys.stderr)
        sys.exit(2)
