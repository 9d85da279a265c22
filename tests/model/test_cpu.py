import pytest

from spectax.model.cpu import cpu_key, cpu_name, cpu_vendor

MODELS = {
    "Intel Xeon E5-2620 v4": [
        "Intel(R) Xeon(R) CPU E5-2620 v4 @ 2.10GHz",
        "2 x Intel Xeon E5-2620 v4 @ 3.00GHz (16 Cores / 32 Threads)",
        "Intel® Xeon® Processor  E5-2620 v4",
    ],
    "Intel Xeon E5-2620 v3": ["Intel(R) Xeon(R) CPU E5-2620 v3 @ 2.40GHz"],
    "Intel Xeon E5-2620": ["Intel(R) Xeon(R) CPU E5-2620 0 @ 2.00GHz"],
    "Intel Xeon Platinum 8480+": ["Intel(R) Xeon(R) Platinum 8480+"],
    "Intel Xeon Platinum 8480": [],
    "Intel Core i7-1165G7": ["11th Gen Intel(R) Core(TM) i7-1165G7 @ 2.80GHz"],
    "Intel Core i7-8700K": ["Intel(R) Core(TM) i7-8700K CPU @ 3.70GHz"],
    "Intel Core i7-8700": [],
    "Intel Xeon @ 2.30GHz": [
        "Intel(R) Xeon(R) CPU @ 2.30GHz",
        "Intel Xeon @ 2.30GHz (4 Cores / 8 Threads)",
    ],
    "Intel Xeon @ 2.80GHz": ["Intel(R) Xeon(R) CPU @ 2.80GHz"],
    "AMD Ryzen 7 3700X": [
        "AMD Ryzen 7 3700X 8-Core Processor",
        "AMD Ryzen 7 3700X 8-Core @ 3.60GHz (8 Cores / 16 Threads)",
    ],
    "AMD Ryzen 7 1700": ["AMD Ryzen 7 1700 Eight-Core Processor"],
    "AMD Ryzen 7 5700G": ["AMD Ryzen 7 5700G with Radeon Graphics"],
    "AMD EPYC": ["AMD EPYC Processor", "AMD EPYC @ 2.60GHz (2 Cores)"],
    "POWER9": ["POWER9 (architected), altivec supported", "POWER9 @ 3.80GHz (44 Cores)"],
    "Neoverse-N1": [],
    "CPU": [],
}


@pytest.mark.parametrize("name", MODELS)
def test_spellings_of_a_model_have_one_name_and_key(name):
    for spelling in (name, *MODELS[name]):
        assert cpu_name(spelling) == name
        assert cpu_key(spelling) == cpu_key(spelling.upper()) == cpu_key(name)


def test_models_are_kept_apart():
    assert len({cpu_key(name) for name in MODELS}) == len(MODELS)


def test_spacing_and_an_implied_maker_do_not_count():
    assert cpu_key("xeon e5 2620v4") == cpu_key("Intel Xeon E5-2620 v4")
    assert cpu_key("ARMv8 Neoverse-N1 @ 3.00GHz (80 Cores)") == cpu_key("Neoverse-N1")


def test_vendors():
    spellings = ["Xeon Gold 6130", "AMD EPYC 7601", "POWER9", "Neoverse-N1", "QEMU Virtual 2.5+"]
    assert [cpu_vendor(each) for each in spellings] == ["Intel", "AMD", "IBM", "Arm", "Other"]
