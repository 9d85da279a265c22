"""Disk and memory in use."""

import re
import time
from pathlib import Path

import psycopg


def disk_bytes(url: str) -> int:
    """Of all tables, with their indexes and out-of-line values."""
    with psycopg.connect(url) as connection:
        query = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
        return int(connection.execute(query).fetchall()[0][0])


def settle(url: str) -> None:
    """What autovacuum would have done by the time a database had grown so far."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")


def worker_megabytes(pid: int, field: str = "VmRSS") -> float:
    """Of a server's largest child: resident now or, with "VmHWM", at its peak."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    statuses = "".join(Path(f"/proc/{child}/status").read_text() for child in children)
    return max(map(int, re.findall(rf"{field}:\s+(\d+) kB", statuses))) * 1024 / 1e6


def resting_megabytes(pid: int) -> float:
    """A few seconds after the last request, when a worker has handed back what it can."""
    time.sleep(10)
    return worker_megabytes(pid)
