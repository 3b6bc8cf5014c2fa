"""A notebook's link to its collection, and to the folder that receives its results."""

import html
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import Image, display
from matplotlib.figure import Figure

from vidrec_lab.collection import Collection
from vidrec_lab.errors import DataWarning, Unsupported
from vidrec_lab.evaluation.compare import Comparison
from vidrec_lab.experiments.support import lacks
from vidrec_lab.files import write_text
from vidrec_lab.judgments import HELD_OUT, ORIGINS, judgments_of
from vidrec_lab.paths import runs_folder, user_path
from vidrec_lab.report import export, latex
from vidrec_lab.report.captions import caption
from vidrec_lab.report.record import RECORD, Record
from vidrec_lab.sources.demo import demo

# papermill ends a notebook without failing it at an error of this name.
_Stop: Any = type("SystemExit", (SystemExit,), {"_render_traceback_": lambda _: []})


def open_collection(collection: str | Path = "") -> Collection:
    """The collection in a folder, or the demo if none is given."""
    if not str(collection):
        return demo()
    return Collection.open(user_path(str(collection)))


def _show(text: str) -> None:
    paragraph = f'<p class="tex2jax_ignore mathjax_ignore">{html.escape(text)}</p>'
    display({"text/html": paragraph, "text/plain": text}, raw=True)


_show_once = cache(_show)


class Lab:
    """Opens a notebook's collection, and saves what the notebook finds under `out/name`.

    From then on an `Unsupported` error ends the notebook as skipped, with its reason.

    Example:
        lab = Lab("omega_sweep", "data/microlens")
        lab.figure("omega", plots.curves(table, x="omega"), table)
    """

    def __init__(
        self, name: str, collection: str | Path = "", out: str | Path = "", venue: str = "acm"
    ) -> None:
        self.videos = open_collection(collection)
        self.venue = venue
        default = runs_folder() / f"notebooks-{Path(self.videos.name).name}"
        self.run_folder = user_path(str(out)) if str(out) else default
        self.folder = self.run_folder / name
        if (self.folder / RECORD).exists():
            # Results of an earlier run must not pass for this one's.
            for stale in Record.load(self.folder).files(self.folder):
                stale.unlink(missing_ok=True)
        self._record = Record(self.videos.label, self.videos.fingerprint)
        self._record.save(self.folder)
        if shell := get_ipython():
            shell.set_custom_exc((Unsupported,), self._skip)
            warnings.showwarning = _show_warning
            pd.set_option("display.html.use_mathjax", False)
        if self.videos.origin == "synthetic":
            _show("This collection is synthetic. It shows the code at work and confirms no claim.")
        if missing := lacks(name, self.videos):
            raise Unsupported(f"{self.videos.name} lacks {' and '.join(missing)}")

    def _skip(self, *arguments: Any, **_: Any) -> None:
        shell, _kind, error = arguments[:3]
        self._record.skipped = str(error)
        self._record.save(self.folder)
        _show(f"Skipped: {error}.")
        shell.showtraceback((_Stop, _Stop(), None))

    def say(self, *sentences: str) -> None:
        """Show a computed conclusion as plain text, and keep it for the run's report."""
        text = " ".join(filter(None, sentences))
        if text not in self._record.said:
            self._record.said.append(text)
            self._record.save(self.folder)
        _show(text)

    def absent(self, name: str, why: str) -> None:
        """Record that this collection cannot give the table `name`, and say why."""
        self._record.absent[name] = why
        self._record.save(self.folder)
        _show(why)

    def table(
        self,
        name: str,
        table: pd.DataFrame | Comparison,
        note: str = "",
        data: str = "",
        title: str = "",
    ) -> None:
        """Save a table as CSV and as LaTeX. `data` names its source, if not the collection."""
        rows = table.table if isinstance(table, Comparison) else table
        export.write_csv(rows, self.folder / f"{name}.csv")
        words = self._caption(rows, note, data)
        write_text(self.folder / f"{name}.tex", latex.booktabs(table, words))
        self._keep(name, rows, title)

    def figure(
        self,
        name: str,
        figure: Figure,
        table: pd.DataFrame,
        note: str = "",
        data: str = "",
        title: str = "",
    ) -> None:
        """Caption a figure, save it as PDF, SVG and PNG with `table` as its CSV, and show it."""
        words = self._record.figures[name] = self._caption(table, note, data)
        export.save_figure(figure, self.folder / name, table, words, self.venue)
        self._keep(name, table, title)
        picture = (self.folder / f"{name}.png").read_bytes()
        display(Image(picture, width=int(130 * figure.get_figwidth()), alt=words))

    def _caption(self, table: pd.DataFrame, note: str, data: str) -> str:
        origins = dict(ORIGINS)
        if "judgments" in table and table["judgments"].eq(HELD_OUT).any():
            with suppress(Unsupported):  # the table may be of other data
                origins[HELD_OUT] = judgments_of(self.videos, HELD_OUT)[1].origin
        return caption(data or self.videos.label, table, note, origins)

    def _keep(self, name: str, table: pd.DataFrame, title: str) -> None:
        self._record.titles[name] = title
        self._record.tables[name] = list(table.select_dtypes(exclude=["number", "bool"]))
        self._record.save(self.folder)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    if str(message).startswith("Glyph "):  # Matplotlib's, once for each character
        _show_once("Warning: no installed font has some of a figure's characters.")
        return
    _show(f"{'Warning' if category is DataWarning else category.__name__}: {message}")
