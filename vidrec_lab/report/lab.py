"""A notebook's link to its collection, and to the folder that receives its results."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from IPython import get_ipython
from IPython.display import Image, display
from matplotlib.figure import Figure
from pydantic import ValidationError

from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.compare import Comparison
from vidrec_lab.evaluation.judgments import HELD_OUT, ORIGINS, judgments_of
from vidrec_lab.experiments.support import lacks
from vidrec_lab.recommenders.named import wrong_setting
from vidrec_lab.report import export, latex, modules, redraw, session, style
from vidrec_lab.report.captions import caption, made_up
from vidrec_lab.report.plots.panels import RECIPES
from vidrec_lab.report.record import RECORD, Record, newest_run
from vidrec_lab.sources.demo import demo
from vidrec_lab.support.errors import InputError, Unsupported
from vidrec_lab.support.files import write_text
from vidrec_lab.support.paths import runs_folder, shown, user_path

PREVIOUS = "previous"
_SYNTHETIC = "This collection is synthetic. It shows the code at work and confirms no claim."
# papermill ends a notebook without failing it at an error of this name.
_Stop: Any = type("SystemExit", (SystemExit,), {"_render_traceback_": lambda _: []})


def open_collection(collection: str | Path = "") -> Collection:
    """The collection in a folder, or the demo if none is given."""
    return Collection.open(user_path(str(collection))) if str(collection) else demo()


class Lab:
    """Opens a notebook's collection, and saves what the notebook finds under `out/name`.

    From then on an `Unsupported` error ends the notebook as skipped, with its reason. The results
    of an earlier run stay until this one saves a table or a figure, or finds that it cannot. They
    then move to `out/name/previous`.

    Args:
        name: The folder for this notebook's results.
        collection: A collection's folder, or empty for the demo.
        out: The run's folder. By default it is `results/runs/notebooks-` and the collection's name.
        venue: "acm" or "ieee", which sets the width of figures.

    Example:
        lab = Lab("omega_sweep", "data/microlens")
        lab.figure("omega", plots.curves(table, x="omega"), table, title="Quality by weight")
    """

    def __init__(
        self, name: str, collection: str | Path = "", out: str | Path = "", venue: str = "acm"
    ) -> None:
        if shell := get_ipython():
            shell.set_custom_exc((InputError, ValidationError), self._stop)
            session.check_injected(shell.user_ns["In"])
            session.show_warnings_plainly()
            pd.set_option("display.html.use_mathjax", False)
        export.check_venue(venue)
        mpl.rcParams.update(style.TRUETYPE)
        self.videos = open_collection(collection)
        self.venue = venue
        self._out = user_path(str(out)).absolute() if str(out) else None
        self.run_folder = self._out or runs_folder() / f"notebooks-{Path(self.videos.name).name}"
        self.folder = self.run_folder / name
        self._record = Record(self.videos.label, self.videos.fingerprint)
        self._floats: dict[str, dict[str, str]] = {}
        # What each cell has said, and the result that its sentences follow.
        self._cell = self._latest = ""
        self._said: dict[str, dict[str, str]] = {}
        self._follows: dict[str, str] = {}
        self._holds_earlier = (self.folder / RECORD).exists() and bool(
            Record.load(self.folder).tables
        )
        if not self._holds_earlier:
            self._save()
        if shell:
            shell.events.register("pre_run_cell", self._start_cell)
        if self.videos.origin == "synthetic":
            session.show(_SYNTHETIC)
        if venue == "ieee" and style.FONT not in style.IEEE_FONTS:
            session.show(f"Figures use {style.FONT}. Install Arial for a font on IEEE's list.")
        if missing := lacks(name, self.videos):
            raise Unsupported(f"{self.videos.name} lacks {' and '.join(missing)}")

    def say(self, *sentences: str) -> None:
        """Show a computed conclusion, and keep it for the report beside the latest result."""
        text = " ".join(filter(None, sentences))
        follows = self._follows.setdefault(self._cell, self._latest)
        self._said.setdefault(self._cell, {})[text] = follows
        if not self._holds_earlier:  # A sentence alone is no reason to give up earlier figures.
            self._save()
        session.show(text)

    def absent(self, name: str, why: str) -> None:
        """Record that this collection cannot give the table `name`, and say why."""
        self._record.absent[name] = why
        self._record.tables.pop(name, None)
        self._save()
        session.show(why)

    def table(
        self,
        name: str,
        table: pd.DataFrame | Comparison,
        note: str = "",
        data: str = "",
        title: str = "",
    ) -> None:
        """Save a table as CSV and as a LaTeX float.

        The caption has the `title`, the data, the table's judgments and the `note`. `data` names
        the table's source, if that is not the collection.
        """
        rows = table.table if isinstance(table, Comparison) else table
        words = self._describe(name, rows, title, note, data)
        printed = latex.booktabs(rows, words, f"{self.folder.name}-{name}")
        export.write_csv(rows, self.folder / f"{name}.csv")
        self._keep(name, rows, table=printed)

    def figure(
        self,
        name: str,
        figure: Figure,
        table: pd.DataFrame | None = None,
        note: str = "",
        data: str = "",
        title: str = "",
    ) -> None:
        """Save a figure as PDF, SVG, PNG and LaTeX, with `table` as its CSV, and show it.

        The other arguments are as in `table`.
        """
        table = RECIPES[figure].table if table is None else table
        note = f"{figure.get_label()} {note}".strip()
        stem, words = self.folder / name, self._describe(name, table, title, note, data)
        export.save_figure(
            figure, stem, table, words, self.venue, label=f"{self.folder.name}-{name}"
        )
        self._record.figures[name] = redraw.keep_recipe(figure, stem, table)
        printed = export.beside(stem, "tex").read_text(encoding="utf-8")
        self._keep(name, table, figure=printed)
        picture = export.beside(stem, "png").read_bytes()
        display(Image(picture, width=int(130 * figure.get_figwidth()), alt=words))
        session.show(f"Saved as {shown(stem)}.pdf, with .svg, .png, .csv and .tex beside it.")

    def results(self) -> Path:
        """The run whose results to judge: `out` if it was given, else this collection's newest."""
        places = (
            [self._out] if self._out else [*runs_folder().glob("*"), *runs_folder().glob("*/*")]
        )
        found = newest_run(places, self.videos.fingerprint, besides=self.folder.name)
        if found:
            session.show(f"Reading the results in {shown(found)}.")
        else:
            where = shown(self._out or runs_folder())
            session.show(
                f"Found no results for {self.videos.label} in {where}. Set `out` to a run's folder."
            )
        return found or self.run_folder

    def _describe(self, name: str, table: pd.DataFrame, title: str, note: str, data: str) -> str:
        """Record what a result is, and return its caption."""
        if not name or re.search(r"[/\\%#{}]", name):
            raise InputError(f"{name!r} cannot name a file for LaTeX; leave out / \\ % # {{ and }}")
        origins, label = dict(ORIGINS), self.videos.label
        if "judgments" in table and table["judgments"].eq(HELD_OUT).any():
            with suppress(Unsupported):  # the table may be of other data
                origins[HELD_OUT] = judgments_of(self.videos, HELD_OUT)[1].origin
        if data and made_up(label) and not made_up(data):
            data = f"{data}, in a run on {label}"
        self._set_earlier_aside()
        record = self._record
        record.titles[name], record.notes[name], record.sources[name] = title, note, data
        record.captions[name] = caption(data or label, table, note, origins, title)
        return record.captions[name]

    def _keep(self, name: str, rows: pd.DataFrame, **printed: str) -> None:
        # A figure and a table of one name share their `.tex`, as they share their CSV.
        self._floats.setdefault(name, {}).update(printed)
        write_text(self.folder / f"{name}.tex", "\n".join(self._floats[name].values()))
        self._record.tables[name] = export.text_columns(rows)
        self._record.absent.pop(name, None)
        self._record.skipped = ""
        self._latest = self._follows[self._cell] = name
        self._save()

    def _set_earlier_aside(self) -> None:
        """An earlier run's results must not pass for this one's, nor be lost if this one fails."""
        if not self._holds_earlier:
            return
        for file in filter(Path.exists, Record.load(self.folder).files(self.folder)):
            (self.folder / PREVIOUS).mkdir(exist_ok=True)
            file.replace(self.folder / PREVIOUS / file.name)
        self._holds_earlier = False
        self._save()

    def _save(self) -> None:
        self._set_earlier_aside()
        self._record.beside = {
            text: at for cell in self._said.values() for text, at in cell.items()
        }
        self._record.said = list(self._record.beside)
        self._record.modules = modules.imported()
        self._record.save(self.folder)

    def _start_cell(self, cell: Any) -> None:
        """A cell that is run again replaces what it said before."""
        self._cell = cell.cell_id or cell.raw_cell
        self._said[self._cell] = {}

    def _stop(self, *arguments: Any, **_: Any) -> None:
        """End the notebook in one line: as skipped, or as failed if the mistake is the user's."""
        shell, _kind, error, traceback = arguments[:4]
        if isinstance(error, ValidationError):
            error = wrong_setting(error, error.title)
        if not isinstance(error, Unsupported):
            shell.showtraceback((type(error), error, traceback), exception_only=True)
            return
        self._record.skipped = str(error)
        self._save()
        session.show(f"Skipped: {error}.")
        shell.showtraceback((_Stop, _Stop(), None))
