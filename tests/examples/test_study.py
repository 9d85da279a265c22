from spectax.examples.loading import load_examples
from spectax.store.purge import purge_examples


def test_the_examples_include_a_study_that_goes_with_them(database, client):
    load_examples(database)
    (study,) = client.get("/api/v1/shared").json()["items"]
    page = client.get(study["url"]).text
    assert study["title"].endswith("(simulated)")
    assert all(words in page for words in ("Figure 3", "Cost a year", "Simulated data"))
    assert (
        "| Configuration | Workload | Cost a year | Range |"
        in client.get(f"{study['url']}.md").text
    )
    purge_examples(database)
    assert client.get(study["url"]).status_code == 410
