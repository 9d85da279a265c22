"""How much one upload may hold."""

from pydantic import BaseModel, PositiveInt

from spectax.model.errors import InputError


class Limits(BaseModel):
    max_body_bytes: PositiveInt = 32 * 1024 * 1024
    max_results: PositiveInt = 10_000
    max_samples: PositiveInt = 1_000_000
    max_name_length: PositiveInt = 500
    max_text_length: PositiveInt = 10_000
    max_entries: PositiveInt = 200
    max_nesting: PositiveInt = 8
    max_import_runs: PositiveInt = 1_000

    def enforce(self, limit: str, found: int, place: str, what: str) -> None:
        """Refuse `found` things of the kind `what` if that is past the field `limit`."""
        allowed = getattr(self, limit)
        if found > allowed:
            raise InputError(
                place,
                f"{found:,} {what}, past the limit of {allowed:,} (SPECTAX_{limit.upper()})",
            )


DEFAULT_LIMITS = Limits()
