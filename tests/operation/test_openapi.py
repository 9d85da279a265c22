import subprocess
import sys
from pathlib import Path

from tests.support.history import make_history
from tests.support.server import Server

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)


def test_schemathesis_finds_no_fault_and_no_mismatch(postgres_url, tmp_path):
    with Server(postgres_url) as server:
        token = server.new_token("admin")
        with server.client(token) as admin:
            make_history(admin)
            run = admin.get("/api/v1/runs").json()["items"][-1]
            compared = admin.get(f"/api/v1/compare?machine={run['machine_id']}").json()
        # Real ids, so that answers are checked and not only refusals.
        known = {
            "path.run_id": run["id"],
            "path.machine_id": run["machine_id"],
            "path.config_id": run["config_id"],
            "path.slug": "oltp",
        }
        dictionaries = {
            "machine": run["machine_id"],
            "test": compared["candidates"][0]["tests"][0]["id"],
        }
        (tmp_path / "schemathesis.toml").write_text(
            "".join(
                f'[dictionaries.{name}]\nvalues = ["{value}"]\n'
                for name, value in dictionaries.items()
            )
            + "[parameters]\n"
            + "".join(f'"{name}" = "{value}"\n' for name, value in known.items())
            + "".join(
                f'"query.{name}" = {{ dictionary = "{name}", probability = 0.8 }}\n'
                for name in dictionaries
            )
        )
        finished = subprocess.run(
            [
                *(
                    Path(sys.executable).with_name("schemathesis"),
                    "run",
                    f"{server.url}/openapi.json",
                ),
                *("--header", f"Authorization: Bearer {token}", "--checks", ",".join(CHECKS)),
                *("--seed", "2018", "--max-examples", "8", "--phases", "coverage,fuzzing"),
                *("--exclude-path-regex", "purge$", "--suppress-health-check", "all", "--no-color"),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert finished.returncode == 0, finished.stdout[-8000:] + finished.stderr[-2000:]
        assert "GET /api/v1/compare 200" in server.log
