"""Seven systems, each against itself, after Phoronix's tests of Linux 4.19."""

from collections.abc import Iterator

from spectax.examples.simulated.runs import SEED, Document, Truth, machine, simulate
from spectax.examples.simulated.sysfs import vulnerabilities

_TESTS = (
    Truth("oltp", "pgbench select-only", {"scale": 100, "clients": 16}, "throughput", "tps", 9e4),
    Truth("redis", "GET", {"clients": 50}, "throughput", "requests/s", 1.1e5),
    Truth("redis", "SET", {"clients": 50}, "throughput", "requests/s", 9.6e4),
    Truth("nginx", "small file", {"connections": 100}, "throughput", "requests/s", 4.2e4),
    Truth("compile", "kernel build", {}, "time", "s", 128.0, "lower"),
    Truth("hackbench", "hackbench", {"groups": 16}, "time", "s", 41.0, "lower"),
)
_MACHINES = (
    machine("sim-birch", "Intel Xeon E3-1280 v5", 4, 8),
    machine("sim-cedar", "Intel Xeon E5-2687W v3", 10, 20),
    machine("sim-elm", "Intel Xeon Gold 6138", 40, 80),
    machine("sim-elm-guest", "Intel Xeon Gold 6138", 16, 16, virtualization="kvm"),
    machine("sim-fir", "AMD Ryzen 7 2700X", 8, 16),
    machine("sim-hazel", "AMD EPYC 7601", 32, 64),
    machine("sim-hazel-guest", "AMD EPYC 7601", 16, 16, virtualization="kvm"),
)


def _effects(*relatives: float) -> dict[str, float]:
    return dict(zip(("oltp", "redis", "nginx", "compile", "hackbench"), relatives, strict=True))


SYSTEM_EFFECTS = {
    "sim-birch": {"default": _effects(0.92, 0.89, 0.79, 0.97, 0.76)},
    "sim-cedar": {"default": _effects(0.91, 0.87, 0.77, 0.96, 0.73)},
    "sim-elm": {
        "SMT off": _effects(0.74, 0.90, 0.75, 0.81, 0.62),
        "default": _effects(0.94, 0.91, 0.82, 0.97, 0.80),
    },
    "sim-elm-guest": {"default": _effects(0.88, 0.85, 0.72, 0.94, 0.70)},
    "sim-fir": {"default": _effects(0.99, 0.98, 0.97, 1.00, 0.96)},
    "sim-hazel": {"default": _effects(0.99, 0.99, 0.98, 1.00, 0.97)},
    "sim-hazel-guest": {"default": _effects(0.97, 0.96, 0.95, 0.99, 0.94)},
}
"""Each machine's `relative` by configuration and workload, against its own `unmitigated`."""


def systems_study(seed: int = SEED) -> Iterator[Document]:
    for host in _MACHINES:
        speed = (host["hardware"]["cores"] / 16) ** 0.4
        tests = [test.at(speed) for test in _TESTS]
        setups = [(_config(host, "unmitigated"), tests)] + [
            (_config(host, label), [test.at(effects[test.workload]) for test in tests])
            for label, effects in SYSTEM_EFFECTS[host["name"]].items()
        ]
        yield from simulate(host, setups, {"postgresql": "10.3", "gcc": "7.3.0"}, seed)


def _config(host: Document, label: str) -> Document:
    smt = label != "SMT off"
    texts = vulnerabilities(host["cpu_model"], label != "unmitigated", smt)
    state = {"kernel": "4.19.0", "smt": smt, "vulnerabilities": texts}
    if host["hardware"]["virtualization"] == "none":
        return {"label": label, **state}
    # Host and guest are mitigated together; a guest runs no guests, so it has no VMX field.
    own = texts | {"l1tf": texts["l1tf"].partition(";")[0]}
    return {"label": label, "kernel": "4.19.0", "vulnerabilities": own, "hypervisor": state}
