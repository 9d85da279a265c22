import pytest

from tests.support.bundles import bundle, upload, upload_pair
from tests.support.pages import Page


def test_runs_are_listed_by_when_they_were_measured(client):
    moments = ("2020-01-01T23:00:00Z", "2020-01-02T12:00:00Z", "2020-01-03T00:00:00Z")
    first, second, third = (upload(client, bundle(started_at=at))["id"] for at in moments)

    def listed(query):
        reply = client.get(f"/api/v1/runs?{query}")
        return [run["id"] for run in reply.json()["items"]]

    assert listed("since=2020-01-02") == [third, second]
    assert listed("until=2020-01-02") == [second, first]
    assert listed("since=2020-01-02T13:00:00+01:00&until=2020-01-02T12:00:00Z") == [second]
    refused = client.get("/api/v1/runs?since=yesterday")
    assert (refused.status_code, refused.json()["errors"][0]["place"]) == (422, "since")


@pytest.mark.parametrize(
    ("address", "named"),
    [
        ("/api/v1/runs?limit=5&after=1&after=2&sort=x", ["after", "sort"]),
        ("/api/v1/workloads/oltp?vendor=Intel&slug=x", ["slug"]),
        ("/api/v1/compare?machine={machine}&after=2001-01-01", ["after"]),
        ("/api/v1/machines/{machine}?since=2001-01-01", ["since"]),
        ("/api/v1/compare?machine={machine}&since=2001-01-01&values=slowdown&hosts=4", []),
        ("/api/v1/compare/capacity?machine={machine}&hosts=4&peak=50", []),
        ("/compare?machine={machine}&utm_source=chat", []),
    ],
)
def test_the_api_refuses_an_unknown_parameter_by_name(client, address, named):
    reply = client.get(address.format(machine=upload(client, bundle())["machine_id"]))
    assert reply.status_code == (422 if named else 200)
    if named:
        assert [error["place"] for error in reply.json()["errors"]] == named


def test_a_pages_link_to_its_json_keeps_the_filters_and_nothing_that_the_api_refuses(client):
    query = f"machine={upload_pair(client)[0][0]['machine_id']}&latest=1&utm_source=chat"
    for path in ("/compare", "/compare/costs", "/compare/history", "/workloads/oltp", "/"):
        page = Page(client.get(f"{path}?{query}"))
        [link] = [found["href"] for _, found in page.tags if found.get("rel") == "alternate"]
        assert client.get(link).status_code == 200
        assert ("latest=1" in link) == path.startswith("/compare")
