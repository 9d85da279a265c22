"""What `campaign status` prints, whole."""

from tests.support.fake_host import STOCK_AND_OFF, plan_text

UNDER_WAY = """\
running: round 2 of 2, boot “{label}”, about 10 minutes left
Campaign {id}
  stock: 1 boot measured
  off: 1 boot measured
  panics: 0 boots measured
    left out: it did not boot, and the host came up in its usual boot (round 1, tried twice)
The host is in one of the campaign's boots, so protections may be off.
No server has 4 bundles yet, kept in /var/lib/spectax/results/{id}.
The log is /var/lib/spectax/campaign/log.
"""
FINISHED = """\
finished: it ran 2 rounds, and left out “panics”
Campaign {id}
  stock: 2 boots measured
  off: 2 boots measured
  panics: 0 boots measured
    left out: it did not boot, and the host came up in its usual boot (round 1, tried twice)
No server has 8 bundles yet, kept in /var/lib/spectax/results/{id}.
`campaign upload --server URL --token-file FILE` sends the campaign to a server.
The log is /var/lib/spectax/campaign/log.
"""


def test_status_during_a_campaign_and_after_it(campaign, host):
    seen = []
    host.while_measuring = lambda _, boot: seen.append((boot.label, campaign(host, "status")))
    panics = '[[boot]]\nlabel = "panics"\nadd = "root=/dev/nothing"\n'
    campaign.start(host, plan_text(boots=STOCK_AND_OFF + panics))
    host.run_to_the_end()
    # A fake boot is up for ten minutes, and the third of four is at its end.
    label, status = seen[2]
    assert status == UNDER_WAY.format(label=label, id=host.campaign.id)
    assert campaign(host, "status") == FINISHED.format(id=host.campaign.id)
