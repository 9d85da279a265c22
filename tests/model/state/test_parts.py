from spectax.model.state.parts import part_phrase


def test_a_part_and_its_value_read_as_one_phrase():
    assert part_phrase("VMX", "conditional cache flushes") == "conditional L1D flush"
    assert part_phrase("STIBP", "forced") == "STIBP forced"
