"""The SQL statements that a request takes, which must not grow with what is stored."""

import pytest
from sqlalchemy import event

from spectax.store import spellings
from tests.support.bundles import PTI_OFF, PTI_ON, bundle, result, upload
from tests.support.history import ok

EXPECTED = {}


@pytest.mark.parametrize(("machines", "boots", "tests"), [(1, 1, 1), (4, 4, 40)])
def test_statements_do_not_depend_on_size(postgres_url, connect, machines, boots, tests):
    client, anonymous = connect(), connect(None)

    def document(machine, boot, state):
        results = [result([100.5 + boot + len(str(state)), n], test=f"t{n}") for n in range(tests)]
        return bundle(name=f"m{machine}", state=state, boot_id=str(boot), results=results)

    for machine in range(machines):
        for boot in range(boots):
            off, on = (upload(client, document(machine, boot, s)) for s in (PTI_OFF, PTI_ON))
    pair = f"baseline={off['config_id']}&config={on['config_id']}"
    link = ok(client.post("/api/v1/permalinks", json={"query": pair}))["url"]
    statements = []

    @event.listens_for(client.app.state.site.database.engine, "before_cursor_execute")
    def count(connection, cursor, statement, *_):
        if not statement.startswith("BEGIN"):
            statements.append(statement)

    def taken(reply):
        assert reply.is_success, reply.text
        counted = len(statements)
        statements.clear()
        return counted

    found = {"upload": taken(client.post("/api/v1/runs", json=document(0, 99, PTI_ON)))}
    for name, address in {
        "overview, renewing summaries": "/",
        "overview": "/",
        "workload": "/workloads/oltp",
        "machine": off["machine_url"],
        "run": off["url"],
        "comparison": f"/compare?{pair}",
        "comparison by machine": off["compare_url"],
        "permalink": link,
    }.items():
        spellings._known.clear()
        found[name] = taken(anonymous.get(address))
    assert found == EXPECTED


@pytest.fixture
def database_url(postgres_url):
    return postgres_url
