"""Stored snapshots of format 1 keep their warnings and their exposure."""

import gzip
import json
from pathlib import Path

import pytest

from spectax.views.registry import snapshot_of

STORE = Path(__file__).parents[1] / "store"


def stored_snapshots():
    for file in sorted(STORE.glob("format-*/answers.json.gz")):
        for address, answer in json.loads(gzip.decompress(file.read_bytes())).items():
            if address.startswith("/c/") and isinstance(answer, dict) and "view" in answer:
                yield pytest.param(answer, id=f"{file.parent.name}-{answer['view']['kind']}")


def caveats(value):
    """Every warning, and the flaws that each configuration leaves open."""
    if isinstance(value, list):
        return [found for member in value for found in caveats(member)]
    if not isinstance(value, dict):
        return []
    own = [(warning["code"], warning["message"]) for warning in value.get("warnings", ())]
    titles = value.get("exposed") or [flaw["title"] for flaw in value.get("exposure", ())]
    return [*own, *((value["id"], title) for title in titles), *caveats([*value.values()])]


@pytest.mark.parametrize("stored", list(stored_snapshots()))
def test_every_caveat_is_kept(stored):
    before = sorted(caveats(stored))
    today = snapshot_of(stored).model_dump(mode="json", by_alias=True)
    assert today["format"] == 2
    assert sorted(caveats(today)) == before
