"""Build dist/spectax-agent.pyz: the commands for a benchmark host, with their libraries."""

import shutil
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "dist" / "spectax-agent.pyz"
WHEELS = ROOT / "build" / "agent-wheels"
MAX_BYTES = 40_000_000

PACKAGES = ("agent", "cli", "client", "formats", "model")
LIBRARIES = (
    "beautifulsoup4",
    "defusedxml",
    "httpx",
    "markdown-it-py",
    "openpyxl",
    "platformdirs",
    "psycopg",
    "pydantic",
    "rich",
    "tenacity",
    "tpchgen-cli",
    "typer",
)
PYTHONS = ("311", "312", "313", "314")
ARCHITECTURES = ("x86_64", "aarch64")
MAIN = "from spectax.cli.main import AGENT_COMMANDS, main\n\nmain(AGENT_COMMANDS)\n"


def run(module: str, *arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", module, *arguments], check=True)


def download_wheels() -> None:
    """Fetch each platform's wheels, unless those of the same pins and libraries are there."""
    constraints = ROOT / "constraints.txt"
    wanted = constraints.read_text() + " ".join(LIBRARIES + PYTHONS + ARCHITECTURES)
    stamp = WHEELS / "downloaded.txt"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    for python, architecture in product(PYTHONS, ARCHITECTURES):
        run(
            "pip",
            "download",
            "--quiet",
            "--disable-pip-version-check",
            "--only-binary=:all:",
            f"--constraint={constraints}",
            f"--dest={WHEELS}",
            f"--python-version={python}",
            f"--platform=manylinux2014_{architecture}",
            *LIBRARIES,
        )
    stamp.write_text(wanted)


def copy_sources(folder: Path) -> None:
    source, package = ROOT / "app" / "spectax", folder / "spectax"
    for name in PACKAGES:
        shutil.copytree(source / name, package / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(source / "__init__.py", package)
    (package / "__main__.py").write_text(MAIN)


def main() -> None:
    download_wheels()
    platforms = [
        f"--platform=manylinux2014_{architecture}-cp-{python}-cp{python}"
        for python, architecture in product(PYTHONS, ARCHITECTURES)
    ]
    with tempfile.TemporaryDirectory() as sources:
        copy_sources(Path(sources))
        run(
            "pex",
            *LIBRARIES,
            *platforms,
            "--no-index",
            f"--find-links={WHEELS}",
            f"--constraints={ROOT / 'constraints.txt'}",
            f"--sources-directory={sources}",
            "--entry-point=spectax",
            # The file unpacks itself once, into an environment that a campaign can copy whole.
            "--venv",
            "--venv-site-packages-copies",
            "--python-shebang=/usr/bin/env python3",
            "--no-emit-warnings",
            f"--output-file={TARGET}",
        )
    size = TARGET.stat().st_size
    if size > MAX_BYTES:
        sys.exit(f"{TARGET} has {size / 1e6:.1f} MB, and may have {MAX_BYTES / 1e6:.0f}")
    print(f"Wrote {TARGET.relative_to(ROOT)} ({size / 1e6:.1f} MB).")


if __name__ == "__main__":
    main()
