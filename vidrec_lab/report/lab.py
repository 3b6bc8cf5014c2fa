"""A notebook's link to its collection, and to the folder that receives its results."""

import re
import shutil
import time
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, Image, display
from matplotlib.figure import Figure
from pydantic import ValidationError

from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.claims import Tables, verdict_rows
from vidrec_lab.evaluation.compare import Comparison
from vidrec_lab.evaluation.judgments import HELD_OUT, ORIGINS, Judgments
from vidrec_lab.experiments.support import lacks
from vidrec_lab.report import export, latex, modules, record, session, style
from vidrec_lab.report.captions import caption, made_up
from vidrec_lab.report.plots.panels import RECIPES
from vidrec_lab.report.record import Record, Result, records
from vidrec_lab.support.errors import InputError, Unsupported
from vidrec_lab.support.files import locked, numbered, safe_name, set_aside, write_text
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
    results of a run with the same stay until this one has its own, and then move to `previous/`.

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
        if shell := get_ipython():
            shell.set_custom_exc((InputError, ValidationError), self._stop)
            warnings.showwarning = session.show_warning
            pd.set_option("display.html.use_mathjax", False)
        settings = session.settings(shell.user_ns) if shell else {}
        export.check_venue(venue)
        if name == record.FIGURES:
            raise InputError(f"{name!r} names the folder of the papers' figures; choose another")
        mpl.rcParams.update(style.TRUETYPE)
        self.videos, self.venue = open_collection(collection), venue
        self._out = user_path(str(out)).absolute() if str(out) else None
        self.run_folder = self._out or self._usual_folder()
        variant, data = settings.pop("variant", ""), identity(self.videos)
        self._record = Record(self.run_folder / name, name, data, settings, variant, time.time())
        self._earlier = self._take_folder()
        self.folder = self._record.folder
        # What each cell has saved and said. A cell that is run again replaces both.
        self._cell = self._latest = ""
        self._saved: dict[tuple[str, str], tuple[str, pd.DataFrame, str]] = {}
        self._said: dict[str, dict[str, str]] = {}
        if shell:
            shell.events.register("pre_run_cell", self._start_cell)
            if any(cell.startswith(session.INJECTED) for cell in shell.user_ns["In"]):
                shell.events.register("post_run_cell", self._note_failure)
        where = f"Data: {self.videos.label}. Tables and figures go to {shown(self.folder)}."
        session.show(where, results=self.folder.name)
        if self.videos.origin == "synthetic":
            session.show(
                "This collection is synthetic. It shows the code at work and confirms no claim."
            )
        if venue == "ieee" and style.FONT not in style.IEEE_FONTS:
            session.show(f"Figures use {style.FONT}. Install Arial for a font on IEEE's list.")
        if missing := lacks(name, self.videos):
            raise Unsupported(f"{self.videos.name} lacks {' and '.join(missing)}")

    def say(self, *sentences: str) -> None:
        """Show a computed conclusion, and keep it for the report beside the latest result."""
        text = " ".join(filter(None, sentences))
        self._said.setdefault(self._cell, {})[text] = self._latest
        if not self._earlier:  # A sentence alone is no reason to give up earlier figures.
            self._save()
        session.show(text)

    def absent(self, name: str, why: str) -> None:
        """Record that this collection cannot give the table `name`, and say why."""
        self._record.absent[name] = why
        self._record.results.pop(name, None)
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
        the table's source, if that is not the collection. If `name` holds another result of this
        run, it gets a number.
        """
        rows = table.table if isinstance(table, Comparison) else table
        name, result = self._describe(name, "table", rows, title, note, data)
        record.write_csv(rows, self.folder / f"{name}.csv")
        printed = latex.booktabs(rows, result.caption, f"{self.folder.name}-{name}")
        drawn = self._record.results[name] if (name, "figure") in self._saved else result
        self._keep(name, "table", rows, printed, drawn)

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
        recipe = RECIPES.get(figure)
        if (rows := recipe.table if recipe and table is None else table) is None:
            raise InputError(f"the figure {name} needs the table of its numbers")
        name, result = self._describe(name, "figure", rows, title, note, data)
        result.shape = "by hand"
        if recipe and recipe.table.equals(rows):
            result.shape, result.options = recipe.shape, recipe.options
        stem, label = self.folder / name, f"{self.folder.name}-{name}"
        export.save_figure(figure, stem, rows, result.caption, self.venue, label)
        self._keep(name, "figure", rows, Path(f"{stem}.tex").read_text("utf-8"), result)
        picture = export.small_png(Path(f"{stem}.png"))
        display(Image(picture, width=int(120 * figure.get_figwidth()), alt=result.caption))
        if record.is_paper_figure(name) and not self._record.variant:
            self._gather(name, label)

    def _gather(self, name: str, label: str) -> None:
        """Copy a figure to `figures/`, under a name that ends as this run's folder does."""
        new = name + self.folder.name.removeprefix(self._record.notebook)
        try:
            with export.gathering(self.run_folder, label) as made:
                made.results[new] = self._record.results[name]
                for file in self._record.files(name):
                    shutil.copyfile(file, made.folder / f"{new}{file.suffix}")
                printed = (self.folder / f"{name}.tex").read_text("utf-8")
                write_text(made.folder / f"{new}.tex", printed.replace(f"{name}.pdf", f"{new}.pdf"))
        except InputError as clash:
            session.show(f"The figure is only in {shown(self.folder)}: {clash}.")

    def evidence(self) -> dict[str, Tables]:
        """Each notebook's tables in `out` if it was given, else in this collection's newest run."""
        places = (
            [self._out] if self._out else [*runs_folder().glob("*"), *runs_folder().glob("*/*")]
        )
        ours = self._record
        found = [one for place in places for one in records(place) if one.results]
        found = [one for one in found if one.data == ours.data and one.notebook != ours.notebook]
        if not found:
            where = shown(self._out or runs_folder())
            session.show(f"Found no results on this data in {where}. Set `out` to a run's folder.")
            return {}
        run = max(found, key=lambda one: one.started).folder.parent
        session.show(f"Reading the results in {shown(run)}.")
        return record.evidence(run, self.videos.fingerprint)

    def verdicts(self) -> pd.DataFrame:
        """Apply each claim's rule to `evidence`; and save, show and return the table."""
        from vidrec_lab.report.page import verdict_table

        videos = self.videos
        rows = verdict_rows(self.evidence(), videos.label, videos.origin, len(videos))
        self.table("verdicts", rows, title="The verdict on each claim")
        display(HTML(verdict_table(rows)))
        return rows

    @cached_property
    def _held_out(self) -> dict[str, str]:
        with suppress(Unsupported):  # the table may be of other data
            return {HELD_OUT: Judgments.of(self.videos, HELD_OUT)[1].origin}
        return {}

    def _usual_folder(self) -> Path:
        offers = map(
            Path, numbered(str(runs_folder() / f"notebooks-{Path(self.videos.name).name}"))
        )
        ours = self.videos.fingerprint
        return next(f for f in offers if all(r.data["fingerprint"] == ours for r in records(f)))

    def _take_folder(self) -> Record | None:
        """Find or make the folder for these settings. Returns its record, if it holds results."""
        ours, name = self._record, self._record.notebook
        with locked(self.run_folder):
            others = [one for one in records(self.run_folder) if one.notebook == name]
            same = (one for one in others if (one.data, one.settings) == (ours.data, ours.settings))
            if earlier := next(same, None):
                ours.folder = earlier.folder
                if earlier.results:
                    return earlier
            else:
                first = min(others, key=lambda one: len(one.folder.name), default=ours)
                apart = record.in_words(
                    ours.settings, record.differing([first.settings, ours.settings])
                )
                offers = numbered(f"{name}-{safe_name(apart)[:60]}" if apart else name)
                folders = (self.run_folder / offer for offer in offers)
                ours.folder = next(one for one in folders if not (one / record.RECORD).exists())
            ours.save()
        return None

    def _describe(
        self, name: str, kind: str, rows: pd.DataFrame, title: str, note: str, data: str
    ) -> tuple[str, Result]:
        """A name under which nothing would be lost, and what the record will say of the result."""
        if not name or re.search(r"[/\\%#{}]", name):
            raise InputError(f"{name!r} cannot name a file for LaTeX; leave out / \\ % # {{ and }}")
        self._save()

        def is_free(offer: str) -> bool:
            if offer not in self._record.results:
                return offer in self._record.absent or not self._record.files(offer)
            # A figure and a table of the same rows share their CSV and their `.tex`.
            held = ((of, table) for (at, of), (_, table, _) in self._saved.items() if at == offer)
            return all(of != kind and table.equals(rows) for of, table in held)

        if (free := next(filter(is_free, numbered(name)))) != name:
            session.show(f"The name {name} is taken, so this {kind} is saved as {free}.")
        label, held_out = self.videos.label, HELD_OUT in set(rows.get("judgments", ()))
        if data and made_up(label) and not made_up(data):
            data = f"{data}, in a run on {label}"
        words = caption(
            data or label, rows, note, ORIGINS | (self._held_out if held_out else {}), title
        )
        title = title or name.replace("_", " ").capitalize()
        return free, Result(title, words, record.text_columns(rows), {"": [[data, note]]})

    def _keep(self, name: str, kind: str, rows: pd.DataFrame, printed: str, result: Result) -> None:
        self._saved[name, kind] = self._cell, rows.copy(), printed
        floats = (text for (at, _), (_, _, text) in self._saved.items() if at == name)
        write_text(self.folder / f"{name}.tex", "\n".join(floats))
        self._record.results[name], self._record.skipped, self._latest = result, "", name
        self._record.absent.pop(name, None)
        self._save()

    def _save(self) -> None:
        # An earlier run's results must not pass for this one's, nor be lost if this one fails.
        if earlier := self._earlier:
            files = [file for name in earlier.results for file in earlier.files(name)]
            with locked(self.run_folder):  # or another run might take a folder without a record
                set_aside(self.folder, [*files, self.folder / record.RECORD])
                self._record.save()
            self._earlier = None
        said = {text: at for cell in self._said.values() for text, at in cell.items()}
        replace(self._record, said=said, modules=modules.imported()).save()

    def _start_cell(self, cell: Any) -> None:
        self._cell = cell.cell_id or cell.raw_cell
        self._latest = next(iter(self._said.pop(self._cell, {}).values()), self._latest)
        self._saved = {key: kept for key, kept in self._saved.items() if kept[0] != self._cell}

    def _note_failure(self, cell: Any) -> None:
        """Under papermill an error ends the notebook, whose tables then decide nothing."""
        if cell.error_in_exec and not self._record.skipped and not self._earlier:
            self._record.failed = type(cell.error_in_exec).__name__
            self._save()

    def _stop(self, *arguments: Any, **_: Any) -> None:
        """End the notebook in one line: as skipped, or as failed if the mistake is the user's."""
        from vidrec_lab.recommenders.named import wrong_setting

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
