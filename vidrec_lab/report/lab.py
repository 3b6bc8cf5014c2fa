"""A notebook's link to its collection, and to the folder that receives its results."""

import re
import shutil
import time
import warnings
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, Image, display
from matplotlib.figure import Figure
from pydantic import ValidationError

from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.claims import verdict_rows
from vidrec_lab.evaluation.compare import Comparison
from vidrec_lab.experiments.support import lacks
from vidrec_lab.recommenders.named import wrong_setting
from vidrec_lab.report import export, latex, page, record, session, style
from vidrec_lab.report.captions import caption
from vidrec_lab.report.plots.panels import RECIPES
from vidrec_lab.report.record import Record, Result, records
from vidrec_lab.support.errors import InputError, Unsupported
from vidrec_lab.support.files import numbered, write_text
from vidrec_lab.support.paths import runs_folder, shown, user_path

# papermill ends a notebook without failing it at an error of this name.
_Stop: Any = type("SystemExit", (SystemExit,), {"_render_traceback_": lambda _: []})


def open_collection(collection: str | Path = "") -> Collection:
    """The collection in a folder, or the demo if none is given."""
    if str(collection):
        return Collection.open(user_path(str(collection)))
    from vidrec_lab.sources.demo import demo

    return demo()


def identity(videos: Collection) -> dict[str, Any]:
    """What a record says of a collection."""
    named = {name: getattr(videos, name) for name in ("name", "origin", "fingerprint")}
    return {"data": videos.label, "videos": len(videos)} | named


class Lab:
    """Opens a notebook's collection, and saves what the notebook finds under `out/name`.

    From then on an `Unsupported` error ends the notebook as skipped, with its reason. If that
    folder holds a run with other settings or data, this one gets another, such as `name-k-20`. The
    results of a run with the same move to `previous/`.

    Args:
        name: The folder for this notebook's results.
        collection: A collection's folder, or empty for the demo.
        out: The run's folder. By default it is `results/runs/notebooks-` and the collection's name.
        venue: "acm" or "ieee", which sets the width of figures.

    Example:
        lab = Lab("omega_sweep", "data/microlens")
        lab.figure("omega", plots.curves(table, x="omega"), title="Quality by weight")
    """

    def __init__(
        self, name: str, collection: str | Path = "", out: str | Path = "", venue: str = "acm"
    ) -> None:
        self._cell = self._latest = ""
        self._saved_by: dict[str, str] = {}  # the cell behind each result
        if shell := get_ipython():
            shell.set_custom_exc((InputError, ValidationError), self._stop)
            shell.events.register("pre_run_cell", self._start_cell)
            warnings.showwarning = session.show_warning
            pd.set_option("display.html.use_mathjax", False)
        settings = session.settings(shell.user_ns) if shell else {}
        export.check_venue(venue)
        mpl.rcParams.update(style.TRUETYPE)
        self.videos, self.venue, self._out = open_collection(collection), venue, str(out)
        usual = runs_folder() / f"notebooks-{Path(self.videos.name).name}"
        self.run_folder = user_path(self._out).absolute() if self._out else usual
        variant, data = settings.pop("variant_name", ""), identity(self.videos)
        self._record = Record(self.run_folder / name, name, data, settings, variant, time.time())
        self.folder = self._record.take_folder()
        # People pass executed notebooks on, so `out`, which may name their home, is not repeated.
        where = f"{self.folder.name}, in the folder `out`" if self._out else shown(self.folder)
        said = f"Data: {self.videos.label}. Tables and figures go to {where}."
        session.show(said, results=self.folder.name)
        if self.videos.origin == "synthetic":
            session.show(
                "This collection is synthetic. It shows the code at work and confirms no claim."
            )
        if missing := lacks(name, self.videos):
            raise Unsupported(f"{self.videos.name} lacks {' and '.join(missing)}")

    def say(self, *sentences: str) -> None:
        """Show a computed conclusion, and keep it for the report beside the latest result."""
        session.show(text := " ".join(filter(None, sentences)))
        self._record.said[text] = self._latest
        self._record.save()

    def absent(self, name: str, why: str) -> None:
        """Record that this collection cannot give the table `name`, and say why."""
        session.show(why)
        self._record.absent[name] = why
        self._record.results.pop(name, None)
        self._record.save()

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
        the table's source, if that is not the collection. If `name` is taken, it gets a number.
        """
        rows = table.table if isinstance(table, Comparison) else table
        name, result = self._describe(name, rows, title, note, data)
        printed = latex.booktabs(rows, result.caption, f"{self.folder.name}-{name}")
        write_text(self.folder / f"{name}.tex", printed)
        record.write_csv(rows, self.folder / f"{name}.csv")
        self._keep(name, result)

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

        A figure of `plots` needs no `table`. One named like "zhou-fig08" also goes to the run's
        `figures/`. The other arguments are as in `table`.
        """
        shape, drawn, options = RECIPES.get(figure, ("", None, {}))
        if (rows := drawn if table is None else table) is None:
            raise InputError(f"the figure {name} needs the table of its numbers")
        name, result = self._describe(name, rows, title, note, data)
        result.shape, result.options = (shape, options) if rows.equals(drawn) else ("by hand", {})
        label = f"{self.folder.name}-{name}"
        export.save_figure(figure, self.folder / name, rows, result.caption, self.venue, label)
        self._keep(name, result)
        picture = export.small_png(self.folder / f"{name}.png")
        display(Image(picture, width=int(120 * figure.get_figwidth()), alt=result.caption))
        if record.is_paper_figure(name) and not self._record.variant:
            new = name + self.folder.name.removeprefix(self._record.notebook)
            with record.gathering(self.run_folder, label) as made:
                made.results[new] = result
                for file in self._record.files(name):
                    shutil.copyfile(file, made.folder / f"{new}{file.suffix}")
                printed = (self.folder / f"{name}.tex").read_text("utf-8")
                write_text(made.folder / f"{new}.tex", printed.replace(f"{name}.pdf", f"{new}.pdf"))

    def verdicts(self) -> pd.DataFrame:
        """Judge the run in `out`, or else this collection's newest. Saves and shows the table."""
        ours, videos = self._record, self.videos
        usual = [*runs_folder().glob("*"), *runs_folder().glob("*/*")]
        found = [one for run in ([self.run_folder] if self._out else usual) for one in records(run)]
        others = (r for r in found if r.data == ours.data and r.notebook != ours.notebook)
        newest = max(others, key=lambda one: (bool(one.results), one.started), default=ours)
        session.show(f"Reading the results in {shown(newest.folder.parent)}.")
        evidence = record.evidence(newest.folder.parent, videos.fingerprint)
        rows = verdict_rows(evidence, videos.label, videos.origin, len(videos))
        self.table("verdicts", rows, title="The verdict on each claim")
        display(HTML(page.render("verdicts.html", claims=rows.to_dict("records"))))
        return rows

    def _describe(
        self, name: str, rows: pd.DataFrame, title: str, note: str, data: str
    ) -> tuple[str, Result]:
        """A name under which nothing would be lost, and what the record will say of the result."""
        if not name or re.search(r"[/\\%#{}]", name):
            raise InputError(f"{name!r} cannot name a file for LaTeX; leave out / \\ % # {{ and }}")
        offers = (one for one in numbered(name) if not self._saved_by.get(one))
        free = next(one for one in offers if one in self._saved_by or not self._record.files(one))
        if free != name:
            session.show(f"The name {name} is taken, so this result is saved as {free}.")
        if data and self.videos.origin != "real" and self.videos.label not in data:
            data = f"{data}, in a run on {self.videos.label}"
        words = caption(data or self.videos.label, rows, note, title)
        title = title or name.replace("_", " ").capitalize()
        return free, Result(title, words, record.text_columns(rows), {"": [[data, note]]})

    def _keep(self, name: str, result: Result) -> None:
        kept, self._saved_by[name] = self._record, self._cell or "the first cell"
        kept.said = {text: follows for text, follows in kept.said.items() if follows != name}
        kept.results[name], kept.skipped, self._latest = result, "", name
        kept.absent.pop(name, None)
        kept.save()

    def _start_cell(self, cell: Any) -> None:
        """A cell that is run again may replace its own results."""
        self._cell = cell.cell_id or cell.raw_cell
        self._saved_by |= {name: "" for name, by in self._saved_by.items() if by == self._cell}

    def _stop(self, shell: Any, _kind: type, error: Exception, traceback: Any, **_: Any) -> None:
        """End the notebook in one line: as skipped, or as failed if the mistake is the user's."""
        if isinstance(error, ValidationError):
            error = wrong_setting(error, error.title)
        if not isinstance(error, Unsupported):
            shell.showtraceback((type(error), error, traceback), exception_only=True)
            return
        self._record.skipped = str(error)
        self._record.save()
        session.show(f"Skipped: {error}.")
        shell.showtraceback((_Stop, _Stop(), None))
