import re

import pytest

from spectax.formats.host.security_note import read_security_note
from tests.support.hosts import MITIGATED, UNMITIGATED, phoronix, state
from tests.support.shared import DATA, needs_data


def noted(note):
    return state(vulnerabilities=read_security_note(note))


@pytest.mark.parametrize("texts", [MITIGATED, UNMITIGATED])
def test_a_note_gives_the_state_that_sysfs_gave(texts):
    note = phoronix(texts)
    for spelling in (note, f"SELinux + {note}", note.replace(" plus ", " + ")):
        assert noted(spelling).key == state(vulnerabilities=texts).key


@pytest.mark.parametrize(
    ("note", "texts"),
    [
        (
            "KPTI + Full retpoline IBPB: conditional + SSB disabled",
            {
                "meltdown": "Mitigation: PTI",
                "spectre_v2": "Mitigation: Retpolines, IBPB: conditional",
                "spec_store_bypass": "Mitigation: Speculative Store Bypass disabled",
            },
        ),
        (
            "SELinux + disabled STIBP: disabled + PTE Inversion; VMX: vulnerable",
            {
                "spectre_v2": "Vulnerable, IBPB: disabled, STIBP: disabled",
                "l1tf": "Mitigation: PTE Inversion; VMX: vulnerable",
            },
        ),
        ("Minimal AMD ASM retpoline", {"spectre_v2": "Vulnerable: Minimal AMD ASM retpoline"}),
    ],
)
def test_a_note_without_names(note, texts):
    assert noted(note).key == state(vulnerabilities=texts).key


def test_another_systems_words_still_tell_states_apart():
    assert noted("VBS: Disabled + KVA Shadow").key != noted("VBS: Enabled + KVA Shadow").key


@needs_data
@pytest.mark.parametrize(
    ("name", "count", "mechanism", "not_mitigated"),
    [
        ("v10.8.4-142-results-some-failed", 14, "Retpolines", {"l1tf", "mds", "mmio_stale_data"}),
        *(
            (
                f"v10.8.4-nginx-redis-apache-{kernel}",
                9,
                "Retpolines",
                {"itlb_multihit", "mds", "tsx_async_abort"},
            )
            for kernel in ("baseline", "midas", "safefetch")
        ),
        ("v10.8.4-stream", 19, "Enhanced IBRS", set()),
        (
            "v10.8.5-memory-2-systems",
            14,
            "IBRS",
            {"gather_data_sampling", "mds", "mmio_stale_data", "spectre_v2", "srbds"},
        ),
        ("v8.2.0-2-systems-sparse", 5, "Retpolines", set()),
        ("v8.2.0-osbench-kpti", 5, "Retpolines", set()),
    ],
)
def test_real_notes(name, count, mechanism, not_mitigated):
    xml = (DATA / "phoronix" / f"{name}.xml").read_text()
    [note] = set(re.findall(r'"security":"([^"]*)"', xml))
    entries = noted(note.replace("\\/", "/")).vulnerabilities
    assert (len(entries), entries["spectre_v2"].mechanism) == (count, mechanism)
    assert all(entry.recognised for entry in entries.values())
    safe = ("mitigated", "not affected")
    assert {name for name, entry in entries.items() if entry.status not in safe} == not_mitigated
