"""A throw-away PostgreSQL on loopback, as root or not."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def postgres_program(name):
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda p: float(p.parent.name))
    path = shutil.which(name, path=versions[-1]) if versions else shutil.which(name)
    if path is None:
        raise RuntimeError(f"{name} is not installed; `make test` installs PostgreSQL")
    return path


class Postgres:
    """With `durable`, it keeps PostgreSQL's own defaults for fsync and the rest."""

    def __init__(self, durable=False):
        self.durable = durable
        self.port = free_port()
        self._numbers = count(1)
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="spectax-postgres-"))
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "-U", "spectax", "-A", "trust", "-E", "UTF8", "--no-sync", "-D", "data")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' {'' if self.durable else '-F'}"
        self._run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        """With no checkpoint, as in a crash."""
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate")

    def url(self, name="postgres"):
        return f"postgresql://spectax@127.0.0.1:{self.port}/{name}"

    def new_database(self, template="template1"):
        name = f"db{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments):
        subprocess.run(
            [postgres_program(program), *arguments],
            cwd=self.folder,
            user=self._user,
            env={"PATH": os.defpath, "LC_ALL": "C.UTF-8"},
            stdout=subprocess.DEVNULL,
            check=True,
        )
