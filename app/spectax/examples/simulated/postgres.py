"""PostgreSQL under mixes of PTI, PCID and retpolines, after Tomas Vondra's benchmarks of 2018."""

from collections.abc import Iterator

from spectax.examples.simulated.runs import SEED, Document, Truth, machine, query, simulate, spread

POSTGRES_MACHINE = "sim-alder"
POSTGRES_EFFECTS = {
    "no mitigations": {"oltp": 1.0, "olap": 1.0},
    "no pcid": {"oltp": 1.0, "olap": 1.0},
    "retpoline": {"oltp": 0.97, "olap": 0.99},
    "pti": {"oltp": 0.94, "olap": 0.97},
    "pti, no pcid": {"oltp": 0.90, "olap": 0.86},
    "pti + retpoline": {"oltp": 0.92, "olap": 0.96},
}
"""Each configuration's `relative` by workload, against the first."""

# A test's ratio is its workload's to the power of its weight. Scale 10,000 waits for the disk.
_PGBENCH = (
    ("select-only", 100, 201_000, 1.8),
    ("select-only", 1_000, 174_000, 1.8),
    ("select-only", 10_000, 31_000, 0.0),
    ("simple-update", 100, 38_000, 1.2),
    ("simple-update", 1_000, 29_000, 1.2),
    ("simple-update", 10_000, 9_400, 0.0),
)


def postgres_study(seed: int = SEED) -> Iterator[Document]:
    host = machine(POSTGRES_MACHINE, "Intel(R) Xeon(R) CPU E5-2620 v4 @ 2.10GHz", 16, 32)
    setups = [(_config(label), _truths(effects)) for label, effects in POSTGRES_EFFECTS.items()]
    return simulate(host, setups, {"postgresql": "10.2"}, seed)


def _config(label: str) -> Document:
    retpoline = "Mitigation: Full generic retpoline" if "retpoline" in label else "Vulnerable"
    return {
        "kernel": "4.15.3",
        "label": label,
        "microcode": "0xb000021",
        "pcid": "no pcid" not in label,
        "vulnerabilities": {
            "meltdown": "Mitigation: PTI" if "pti" in label else "Vulnerable",
            "spectre_v1": "Mitigation: __user pointer sanitization",
            "spectre_v2": retpoline,
        },
    }


def _truths(effects: dict[str, float]) -> list[Truth]:
    oltp = [
        Truth(
            "oltp", f"pgbench {script}", {"scale": scale, "clients": 16}, "throughput", "tps", tps
        ).at(effects["oltp"] ** weight)
        for script, scale, tps, weight in _PGBENCH
    ]
    olap = [
        query(index + 1, scale).at(effects["olap"] ** spread(index, 22))
        for scale in (10, 50)
        for index in range(22)
    ]
    return oltp + olap
