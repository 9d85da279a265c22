"""A word that Linux ignores on its command line closes nothing."""

import pytest

from spectax.model.bundle import Config
from spectax.model.state import exposure, state_of


@pytest.mark.parametrize(
    ("flaw", "taken", "ignored"),
    [
        ("mds", "mds=full", "mds=FULL"),
        ("meltdown", "pti=on", "pti=1"),
        ("reg_file_data_sampling", "reg_file_data_sampling=on", "rfds=on"),
        ("spec_store_bypass", "spec_store_bypass_disable=on", "spec_store_bypass=on"),
    ],
)
def test_only_the_word_that_linux_takes_closes_a_flaw(flaw, taken, ignored):
    def is_open(word):
        state = state_of(Config(kernel="6.18.0", cmdline=f"mitigations=off {word}"))
        return flaw in {entry.name for entry in exposure(state, "Intel Xeon Gold 6130")}

    assert (is_open(taken), is_open(ignored)) == (False, True)
