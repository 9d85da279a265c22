"""A small database in which everything that can be stored has happened."""

from tests.support.bundles import PTI_ON, bundle, upload, upload_pair

TABLE = (
    b"config,test,value,unit\nold,build,61.5,s\nold,build,62.5,s\nnew,build,64,s\nnew,build,65,s\n"
)
OPTIONS = {"machine": "ci-01", "cpu_model": "AMD EPYC 7763", "kernel": "6.1.0"}


def ok(reply):
    assert reply.is_success, reply.text
    return reply.json() if reply.content else None


def import_table(client):
    return client.post("/api/v1/imports", data=OPTIONS, files={"file": ("build.csv", TABLE)})


def make_history(admin):
    """Returns the addresses whose answers must never change."""
    off, on = upload_pair(admin)
    machine = off[0]["machine_id"]
    again = upload(admin, bundle([905, 906], state=PTI_ON, label="again", raw="tps = 905\n"))
    withdrawn = upload(admin, bundle([1, 2], boot_id="bad", started_at="2018-03-01T10:00:00Z"))
    doomed = upload(admin, bundle([3, 4], label="doomed"))
    imported = ok(import_table(admin))["runs"]

    def share(query, **more):
        return "/c/" + ok(admin.post("/api/v1/permalinks", json={"query": query, **more}))["slug"]

    gone = share(f"machine={machine}")
    ok(admin.post(f"/api/v1/runs/{doomed['id']}/purge"))
    ok(admin.delete(f"/api/v1/runs/{withdrawn['id']}"))
    ok(admin.post(f"/api/v1/configs/{again['config_id']}/join", json={"into": on[0]["config_id"]}))
    ok(admin.patch(f"/api/v1/configs/{on[0]['config_id']}", json={"label": "pti"}))
    ok(admin.put(f"/api/v1/machines/{machine}/baseline", json={"config": on[0]["config_id"]}))
    ok(admin.patch(f"/api/v1/machines/{machine}", json={"name": "db-main"}))
    runs = [run["id"] for run in (*off, *on, again, withdrawn, doomed, *imported)]
    return [
        "/api/v1/runs",
        "/api/v1/machines",
        "/api/v1/events",
        f"/api/v1/machines/{machine}",
        f"/api/v1/compare?machine={machine}",
        f"/api/v1/compare?baseline={off[0]['config_id']}&config={again['config_id']}",
        f"{gone}.json",
        share(f"machine={machine}") + ".json",
        share(f"machine={machine}&values=slowdown", public=True) + ".json",
        share("workload=oltp", view="across") + ".json",
        *(f"/api/v1/runs/{run}{part}" for run in runs for part in ("", "/bundle")),
    ]


def answers(client, addresses):
    replies = {address: client.get(address) for address in addresses}
    return {
        address: reply.json() if reply.is_success else reply.status_code
        for address, reply in replies.items()
    }
