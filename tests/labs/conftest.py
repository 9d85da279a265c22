import pytest

pytest.register_assert_rewrite(
    *(f"tests.labs.{name}" for name in ("documents", "figures", "site", "truth"))
)
