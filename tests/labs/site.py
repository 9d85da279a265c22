"""A lab, uploaded to a database, and the views of it."""

from contextlib import closing, contextmanager
from urllib.parse import urlencode

from spectax.reports.documents.blocks import Figure, Fold, Section
from spectax.store.db.connection import Database
from spectax.store.ingest.uploads import Upload, ingest
from spectax.views.toolkit.arguments import Arguments
from spectax.views.toolkit.summaries import Summaries
from spectax.web.settings import Settings


class UploadedLab:
    def __init__(self, lab, runs, database, url):
        self.lab, self.database = lab, database
        self.summaries, self.settings = Summaries(database), Settings(database_url=url)
        self.runs, self.configs, self.machine_ids = {}, {}, {}
        """The lab's runs and configurations by their ids, and the ids of its machines."""
        self.figures = {}
        """Every figure that was read, under a name that no order of upload changes."""
        receipts = ingest(database, [Upload([run.bundle]) for run in runs])
        for run, receipt in zip(runs, receipts, strict=True):
            self.runs[receipt.id] = run
            assert self.configs.setdefault(receipt.config_id, run.config) is run.config
            self.machine_ids[run.config.machine] = receipt.machine_id
        assert len(self.configs) == sum(len(machine.configs) for machine in lab.machines)

    def view(self, view_type, machine=None, in_path=None, **arguments):
        given = {"machine": self.machine_ids.get(machine), **arguments}
        query = urlencode({name: value for name, value in given.items() if value}, doseq=True)
        return view_type(self, Arguments(query, in_path))

    def record(self, effect, *name):
        """One name has one figure, whichever view gave it."""
        figures = [effect.relative, effect.low, effect.high]
        found = (*(float(f"{figure:.8g}") for figure in figures), effect.verdict)
        assert self.figures.setdefault(name, found) == found


@contextmanager
def uploaded(lab, runs, url):
    with closing(Database(url)) as database:
        yield UploadedLab(lab, runs, database, url)


def blocks_of(blocks):
    for block in blocks:
        yield block
        if isinstance(block, Section | Fold):
            yield from blocks_of(block.blocks)


def charts_of(document):
    return [block.chart for block in blocks_of(document.blocks) if isinstance(block, Figure)]
