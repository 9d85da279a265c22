import re
import subprocess
import sys

from tests.support.bundles import upload_pair
from tests.support.server import Server
from tests.support.shared import ROOT


def test_the_wheel_serves_in_a_clean_environment(tmp_path):
    def pip(*arguments):
        constraints = ("-c", ROOT / "constraints.txt")
        subprocess.run([sys.executable, "-m", "pip", "-q", *arguments, *constraints], check=True)

    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("spectax-*.whl")
    environment = tmp_path / "clean"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip("--python", environment / "bin/python", "install", "--no-compile", "--use-pep517", wheel)

    spectax = [environment / "bin/spectax"]
    server = Server(f"sqlite:///{tmp_path}/new.db", "--examples", command=spectax, PYTHONPATH="")
    with server, server.client() as client:
        run = upload_pair(client)[0][0]
        page = client.get(run["compare_url"]).text
        assert 'data-chart="oltp"' in page
        assets = set(re.findall(r'"(/static/[^"]+)"', page + client.get("/docs").text))
        assert any("plotly" in asset for asset in assets)
        assert {client.get(asset).status_code for asset in assets} == {200}
        query = {"query": f"machine={run['machine_id']}"}
        link = client.post("/api/v1/permalinks", json=query).json()["url"]
        assert client.get(f"{link}.png").content.startswith(b"\x89PNG")
        machines = client.get("/api/v1/machines").json()["items"]
        assert {m["simulated"] for m in machines if m["example"]} == {True, False}
