import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.bundles import upload_pair
from tests.support.server import Server
from tests.support.shared import ROOT

LINKED_FOLDERS = ("migrations", "static", "templates")


def pip(*arguments):
    constraints = ("-c", ROOT / "constraints.txt")
    subprocess.run([sys.executable, "-m", "pip", "-q", *arguments, *constraints], check=True)


def build_wheel(source, folder):
    pip("wheel", "--no-deps", "--no-cache-dir", "--wheel-dir", folder, source)
    [wheel] = folder.glob("spectax-*.whl")
    return wheel


def files_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(ROOT, tmp_path_factory.mktemp("wheel"))


@pytest.mark.parametrize("folder", LINKED_FOLDERS)
def test_the_wheel_holds_every_file_of_a_linked_folder(wheel, folder):
    expected = {
        f"spectax/{path.relative_to(ROOT)}": path.read_bytes()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert expected
    packed = files_in(wheel)
    assert {name: packed.get(name) for name in expected} == expected


def test_a_source_distribution_gives_the_same_wheel(wheel, tmp_path):
    builder = tmp_path / "builder"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", builder], check=True)
    python = builder / "bin/python"
    pip("--python", python, "install", "--no-compile", "hatchling")
    build = [python, "-m", "hatchling", "build", "--target", "sdist", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    [sdist] = tmp_path.glob("spectax-*.tar.gz")
    assert files_in(build_wheel(sdist, tmp_path)) == files_in(wheel)


def test_what_the_dockerfile_copies_gives_the_same_wheel(wheel, tmp_path):
    """Repeats the COPY lines by hand, so that it needs no Docker engine."""
    let_through = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    image = tmp_path / "image"
    image.mkdir()
    for line in re.findall(r"^COPY (.+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE):
        *sources, destination = line.split()
        for source in sources:
            assert source in let_through
            if (ROOT / source).is_dir():
                caches = shutil.ignore_patterns("__pycache__")
                shutil.copytree(ROOT / source, image / destination, symlinks=True, ignore=caches)
            else:
                shutil.copy(ROOT / source, image / destination)
    assert files_in(build_wheel(image, tmp_path)) == files_in(wheel)


def test_the_wheel_serves_in_a_clean_environment(wheel, tmp_path):
    environment = tmp_path / "clean"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip("--python", environment / "bin/python", "install", "--no-compile", "--use-pep517", wheel)

    spectax = [environment / "bin/spectax"]
    server = Server(f"sqlite:///{tmp_path}/new.db", "--examples", command=spectax, PYTHONPATH="")
    with server, server.client() as client:
        run = upload_pair(client)[0][0]
        page = client.get(run["compare_url"]).text
        assert "data-chart=" in page
        assets = set(re.findall(r'"(/static/[^"]+)"', page + client.get("/docs").text))
        assert any("plotly" in asset for asset in assets)
        assert {client.get(asset).status_code for asset in assets} == {200}
        query = {"query": f"machine={run['machine_id']}"}
        link = client.post("/api/v1/permalinks", json=query).json()["url"]
        assert client.get(f"{link}.png").content.startswith(b"\x89PNG")
        machines = client.get("/api/v1/machines").json()["items"]
        assert {m["simulated"] for m in machines if m["example"]} == {True, False}
