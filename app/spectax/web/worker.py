"""A worker process of `spectax serve`."""

import multiprocessing
import os
import shutil
import signal
import threading
from multiprocessing.process import BaseProcess

from fastapi import FastAPI

from spectax.web.app import create_app


def start() -> FastAPI:
    """Give the app, and see to it that the worker does not outlive its server."""
    if server := multiprocessing.parent_process():
        threading.Thread(target=_end_after, args=[server], daemon=True).start()
    return create_app()


def _end_after(server: BaseProcess) -> None:
    """Do what a killed server cannot: remove the metrics' folder, and tell the worker to end."""
    server.join()
    shutil.rmtree(os.environ["PROMETHEUS_MULTIPROC_DIR"], ignore_errors=True)
    os.kill(os.getpid(), signal.SIGTERM)
