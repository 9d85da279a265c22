from spectax.store.runs import latest_measured
from tests.support.bundles import bundle, upload


def test_pages_follow_the_time_of_measuring_and_lose_no_run_of_a_tie(client):
    days = [5, 1, 3, 3, 2]
    runs = [
        upload(client, bundle([1, 2 + number], started_at=f"2018-03-0{day}T10:00:00.5+02:00"))
        for number, day in enumerate(days)
    ]
    database, cursor, found = client.app.state.site.database, None, []
    for _ in range(3):
        page = latest_measured(database, runs[0]["machine_id"], 2, cursor)
        found, cursor = found + [run.id for run in page.items], page.next
    assert (found, cursor) == ([runs[place]["id"] for place in (0, 3, 2, 4, 1)], None)
    assert client.get(f"/machines/{runs[0]['machine_id']}?cursor=nonsense").status_code == 422
