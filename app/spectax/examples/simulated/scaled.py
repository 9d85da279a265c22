"""A fleet of any size, for measuring how the server copes with growth."""

from collections.abc import Iterator
from random import Random

from spectax.examples.simulated.runs import SEED, Document, Setup, Truth, machine, query, simulate
from spectax.examples.simulated.sysfs import vulnerabilities

_CPUS = ("Intel Xeon E5-2620 v4", "Intel Xeon Gold 6138", "AMD EPYC 7601", "AMD EPYC 7302")
_KERNELS = ("4.19.0", "4.19.12", "4.20.0", "4.20.5")
_TESTS = [
    test
    for n in range(1, 11)
    for test in (
        Truth("oltp", "pgbench select-only", {"clients": 4 * n}, "throughput", "tps", 9e3 * n),
        query(n, 10),
        Truth("redis", "GET", {"pipeline": n}, "throughput", "requests/s", 8e4 * n),
        Truth("nginx", "small file", {"connections": 16 * n}, "throughput", "requests/s", 7e3 * n),
        Truth("compile", "kernel build", {"jobs": n}, "time", "s", 900 / n, "lower"),
    )
]


def scaled_fleet(machines: int, seed: int = SEED) -> Iterator[Document]:
    """20 runs a machine, of 50 tests × 10 samples: two kernels, off and on, five boots each.

    A smaller fleet is the start of a larger one.
    """
    for number in range(1, machines + 1):
        random = Random(f"{seed} {number}")
        cpu, virtualization = random.choice(_CPUS), random.choice(("none", "none", "kvm"))
        host = machine(f"sim-{number:04}", cpu, 16, 32, virtualization=virtualization)
        setups: list[Setup] = []
        for kernel in random.sample(_KERNELS, 2):
            cost = random.uniform(0.01, 0.04) if "AMD" in cpu else random.uniform(0.05, 0.15)
            slowed = [test.at(1 - cost * random.uniform(0.5, 1.5)) for test in _TESTS]
            setups += [
                ({"kernel": kernel, "vulnerabilities": vulnerabilities(cpu, mitigated)}, tests)
                for mitigated, tests in ((False, _TESTS), (True, slowed))
            ]
        yield from simulate(host, setups, {"postgresql": "11.1"}, seed, boots=5, samples=10)
