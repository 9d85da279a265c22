"""A machine with more configurations than a phone has room for side by side."""

from tests.support.bundles import bundle, result, upload

LONG = "spectre_v2=retpoline spec_store_bypass_disable=on l1tf=full,force {} " + "nosmt " * 20
LABELS = [
    "mitigations=off",
    "mitigations=auto,nosmt",
    LONG.format("mds=full").strip(),
    LONG.format("mds=off").strip(),
    *(f"6.{minor}.0-generic" for minor in range(11)),
]
WORST = LABELS[9]
LEVELS = {label: 1 - (n * 7 % 15) / 60 for n, label in enumerate(LABELS)} | {WORST: 0.6}
"""Each one's performance, in no order."""


def upload_crowd(client, name="crowded-01"):
    """A baseline and 14 candidates, of which the last is provisional. Gives their comparison."""
    for number, (label, level) in enumerate(LEVELS.items()):
        for boot in range(1 if label == LABELS[-1] else 2):
            noise = 1 + boot / 200
            means = [1000 * level ** (n / 2) * noise for n in range(4)]
            results = [
                result([mean, mean * 1.002], test=f"pgbench script {n}", params={})
                for n, mean in enumerate(means)
            ]
            timed = {"workload": "syscall", "metric": "time", "better": "lower", "params": {}}
            mean = 59.94 / level * noise
            results.append(result([mean, mean * 1.002], test="getpid", unit="ns", **timed))
            sent = bundle(name=name, label=label, boot_id=f"{number}-{boot}", results=results)
            reply = upload(client, sent)
    return f"/compare?machine={reply['machine_id']}"
