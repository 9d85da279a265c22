"""The server's settings, from environment variables."""

import re

from pydantic import Field, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from spectax.model.errors import InputError
from spectax.views.base import ViewLimits

_ADDRESS = re.compile(r"https?://[\w.:\[\]-]+(/[\w.~-]+)*", re.ASCII)


class Settings(BaseSettings, ViewLimits):
    model_config = SettingsConfigDict(
        env_prefix="SPECTAX_", env_ignore_empty=True, validate_by_name=True
    )

    database_url: str | None = Field(None, validation_alias="DATABASE_URL", repr=False)
    private: bool | None = None
    """Who reads without a token: if False, everyone; if True, nobody but the readers of what was
    made public; if unset, a direct client on this host, and whoever holds a shared link."""
    public_url: str | None = None
    max_shares_a_minute: PositiveInt = 60
    max_images_a_minute: PositiveInt = 120
    max_stall_seconds: PositiveInt = 60

    @field_validator("public_url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is not None and not _ADDRESS.fullmatch(url := url.rstrip("/")):
            raise ValueError("should look like https://example.org or https://example.org/spectax")
        return url


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        name = f"SPECTAX_{first['loc'][0]}".upper()
        raise InputError(name, first["msg"].removeprefix("Value error, ")) from None
