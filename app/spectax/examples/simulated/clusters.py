"""Two analytic clusters under Red Hat's run-time switches, after Vertica's report of 2018."""

from collections.abc import Iterator

from spectax.examples.simulated.runs import SEED, Document, Truth, machine, query, simulate, spread

CLUSTER_SLOWDOWNS = {
    "sim-larch-cluster": {"retpoline": (0.01, 0.04), "IBRS": (1.18, 2.46)},
    "sim-maple-cluster": {"IBRS": (0.25, 0.80)},
}
"""Each configuration's mean and worst slowdown of `olap`, against `unpatched`."""

_QUERIES = 22
_WORST = 9
_CLUSTERS = (
    (machine("sim-larch-cluster", "Intel Xeon E5-2690 v3", 24, 48, nodes=4), "0x3a", "0x3c"),
    (
        machine("sim-maple-cluster", "Intel Xeon Gold 6154", 36, 72, nodes=4),
        "0x2000030",
        "0x2000043",
    ),
)
_SPECTRE_V2 = {
    "unpatched": "Vulnerable",
    "retpoline": "Mitigation: Full retpoline",
    "IBRS": "Mitigation: IBRS (kernel)",
}


def cluster_study(seed: int = SEED) -> Iterator[Document]:
    for host, old_microcode, new_microcode in _CLUSTERS:
        setups = [(_config("unpatched", old_microcode), _truths(0, 0))] + [
            (_config(label, new_microcode), _truths(*slowdowns))
            for label, slowdowns in CLUSTER_SLOWDOWNS[host["name"]].items()
        ]
        yield from simulate(host, setups, {}, seed)


def _config(label: str, microcode: str) -> Document:
    patched = label != "unpatched"
    return {
        "kernel": "3.10.0-693.21.1.el7.x86_64",
        "label": label,
        "microcode": microcode,
        "knobs": {
            "pti_enabled": int(patched),
            "ibpb_enabled": int(patched),
            "ibrs_enabled": int(label == "IBRS"),
            "retp_enabled": int(label == "retpoline"),
        },
        "vulnerabilities": {
            "meltdown": "Mitigation: PTI" if patched else "Vulnerable",
            "spectre_v1": "Mitigation: Load fences",
            "spectre_v2": _SPECTRE_V2[label],
        },
    }


def _truths(mean: float, worst: float) -> list[Truth]:
    others = _QUERIES - 1
    usual = (mean * _QUERIES - worst) / others
    slowdowns = [usual * spread(index, others) for index in range(others)]
    slowdowns.insert(_WORST - 1, worst)
    return [query(n, 100).at(1 / (1 + slowdown)) for n, slowdown in enumerate(slowdowns, 1)]
