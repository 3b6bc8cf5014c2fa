"""One result of several runs: a table with data sets as columns, or a figure with a panel each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from vidrec_lab.evaluation.claims.rules import Verdict
from vidrec_lab.evaluation.judgments import main_metric
from vidrec_lab.report import export, latex, layout, scores
from vidrec_lab.report.captions import caption, videos_used
from vidrec_lab.report.page import small_png
from vidrec_lab.report.plots.panels import Recipe
from vidrec_lab.report.record import Record
from vidrec_lab.report.redraw import SHAPES, keep_recipe, overview, recipe_of
from vidrec_lab.report.scores import MEASURED_BY, Methods
from vidrec_lab.report.style import LINE
from vidrec_lab.support.files import write_text

_OWN = {"data": "source"}  # a table's own column of that name makes way for the data set
_TALLEST = 7.0  # inches of panels in one figure
_LONGEST_NOTE = 300
_SHORT = {
    Verdict.SUPPORTED: "yes",
    Verdict.NOT_REPRODUCED: "no",
    Verdict.INCONCLUSIVE: "?",
    Verdict.OBSERVATION: "obs.",
}


class _About(NamedTuple):
    """What a caption says of one result. The last two are by the name of the data set."""

    title: str
    data: Mapping[str, str]
    notes: Mapping[str, str]


def _renamed(about: _About, methods: Methods, rows: pd.DataFrame) -> _About:
    return about._replace(title=scores.renamed_in(about.title, methods, rows.get("method", ())))


def _stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each data set's rows under its name. A setting that only some have stays before `mean`."""
    parts = [table.rename(columns=_OWN).assign(data=name) for name, table in tables.items()]
    before = [
        c for part in parts if "mean" in part for c in part.columns[: part.columns.get_loc("mean")]
    ]
    rows = pd.concat(parts, ignore_index=True)
    return rows[list(dict.fromkeys(["data", *before, *rows]))]


def _headline(rows: pd.DataFrame, deciding: bool, every_cutoff: bool = False) -> pd.DataFrame:
    """One metric for each data set and kind of judgment, if the rows have the usual ones.

    A result that is `deciding` a verdict shows MAP, as the rules do.
    """
    rows = rows if every_cutoff else scores.at_usual_cutoff(rows)
    if not {"metric", "judgments"} <= set(rows):
        return rows
    kept = []
    for (_, kind), some in rows.groupby(["data", "judgments"], sort=False, dropna=False):
        usual = (
            name
            for name in (*["MAP"] * deciding, main_metric(str(kind)), "MAP")
            if some["metric"].eq(name).any()
        )
        kept.append(some[some["metric"] == name] if (name := next(usual, "")) else some)
    return pd.concat(kept, ignore_index=True)


def _in_parts(rows: pd.DataFrame, fits: Callable[[pd.DataFrame], bool]) -> Iterator[pd.DataFrame]:
    """The rows in as few parts as fit, each with whole data sets."""
    part = rows.head(0)
    for _, more in rows.groupby("data", sort=False):
        if len(part) and not fits(pd.concat([part, more])):
            yield part.reset_index(drop=True)
            part = rows.head(0)
        part = pd.concat([part, more])
    yield part.reset_index(drop=True)


@dataclass
class Joined:
    """Writes joined results into a folder, with a record that lets `redraw` read them."""

    folder: Path
    labels: Mapping[str, str]  # of each data set, by its name
    venue: str
    methods: Methods = None
    chose: bool = False  # whether any result held all of `methods`
    record: Record = field(default_factory=lambda: Record("several data sets", ""))

    def add(
        self, name: str, sources: Mapping[str, tuple[Path, Record]], deciding: bool
    ) -> list[str]:
        """Join the result `name` of a notebook's folders. Returns the names that were written."""
        folder, first = next(iter(sources.values()))
        stem, before = f"{folder.name}-{name}", set(self.record.tables)
        records = {data: record for data, (_, record) in sources.items()}
        about = _About(
            first.title(name),
            {data: one.sources.get(name) or self.labels[data] for data, one in records.items()},
            {data: one.notes.get(name, "") for data, one in records.items()},
        )
        recipes = {data: recipe_of(record, at, name) for data, (at, record) in sources.items()}
        if drawn := {data: recipe for data, recipe in recipes.items() if recipe}:
            shape, _, options = next(iter(drawn.values()))
            # One data set may need panels that another does without.
            panels = [pd.Series(recipe.options.get("panel")).tolist() for recipe in drawn.values()]
            named = (_OWN.get(column, column) for column in chain(*panels))
            options = options | {"panel": list(dict.fromkeys(["data", *named]))}
            options |= {axis: "source" for axis in ("line", "row") if options.get(axis) == "data"}
            rows = _stacked({data: recipe.table for data, recipe in drawn.items()})
            used = [options.get(axis) for axis in ("x", "line", "row")]
            rows = rows if "metric" in used else _headline(rows, deciding, "cutoff" in used)
            self._figure(stem, Recipe(shape, rows, options), about)
        elif name not in first.figures:
            rows = _stacked({data: record.read(at, name) for data, (at, record) in sources.items()})
            rows = _headline(rows, deciding)
            self._table(stem, rows, about)
            if not deciding and (recipe := overview(rows)):
                self._figure(f"{stem}-figure", recipe, about)
        return [written for written in self.record.tables if written not in before]

    def verdicts(self, rows: pd.DataFrame, overall: pd.DataFrame) -> None:
        """A row for each claim, and a column for each data set."""
        short = (rows["verdict"].map(_SHORT) + " " + rows["grade"].replace("C", "")).str.strip()
        table = rows.assign(cell=short.fillna("")).pivot(
            index="claim", columns="run", values="cell"
        )
        table = table.loc[overall["claim"], list(self.labels)].reset_index(drop=True)
        left = overall[["claim", "verdict", "grade"]].rename(columns={"verdict": "overall"})
        data = "; ".join(self.labels.values())
        if not layout.sheets(pd.concat([left, table], axis=1))[0].fits:
            table.columns = [f"D{at + 1}" for at in range(len(self.labels))]
            data = "; ".join(map(": ".join, zip(table, self.labels.values(), strict=True)))
        note = "; ".join(f"{short}: {verdict}" for verdict, short in _SHORT.items())
        note = f"Key: {note}; empty: not tested. A letter is the grade of the evidence."
        title, table = "The verdict on each claim", pd.concat([left, table], axis=1)
        self._save_table("verdicts", table, title, caption(data, table[[]], note, title=title))

    def _chosen(self, rows: pd.DataFrame, column: str = "method") -> Methods:
        held = set(rows[column].map(scores.plain)) if column in rows else set()
        if not self.methods or not held >= set(scores.names_of(self.methods, held)):
            return None
        self.chose = True
        return self.methods

    def _caption(self, rows: pd.DataFrame, about: _About) -> str:
        def described(data: str, some: pd.DataFrame) -> str:
            signals = some.get("content", pd.Series()).dropna().unique()
            stand_ins = " and ".join(str(name) for name in signals if name not in ("", "cuboid"))
            used = videos_used(some, about.data[data])
            parts = [used and f"{used} of them used", stand_ins and f"{stand_ins} for cuboids"]
            return ", with ".join(
                filter(None, [about.data[data], " and ".join(filter(None, parts))])
            )

        sets = dict(list(rows.groupby("data", sort=False)))
        own = {data: about.notes[data] for data in sets if about.notes[data]}
        note = " ".join(f"{data}: {text}" for data, text in own.items())
        if len(own) == len(sets) and len(set(own.values())) == 1:
            note = next(iter(own.values()))
        elif len(note) > _LONGEST_NOTE:
            note = "Each run's record has a note on its own settings."
        data = "; ".join(dict.fromkeys(described(*one) for one in sets.items()))
        return caption(
            data, rows.drop(columns=["content", "videos"], errors="ignore"), note, title=about.title
        )

    def _table(self, stem: str, rows: pd.DataFrame, about: _About) -> None:
        methods = self._chosen(rows)
        about, rows = _renamed(about, methods, rows), scores.chosen(rows, methods)
        if "mean" in rows and "metric" not in rows:
            rows = rows.assign(metric="mean")
        parts = _in_parts(rows, lambda part: layout.sheets(part)[0].fits)
        for at, part in enumerate(parts):
            name = f"{stem}-{at + 1}" if at else stem
            self._save_table(name, part, about.title, self._caption(part, about))

    def _figure(self, stem: str, recipe: Recipe, about: _About) -> None:
        shape, rows, options = recipe
        panel = options["panel"]
        used = [options.get(axis) for axis in ("x", "line", "row")]
        if methods := self._chosen(
            rows, scores.choosing_column(rows, options.get("row") or options.get("line"))
        ):
            options["methods"], about = methods, _renamed(about, methods, rows)
        apart = [name for name in {*panel, *MEASURED_BY} if name in rows and name not in used]
        height = 1.7
        room = options.get("across", 3) * max(1, int(_TALLEST / (height + LINE)))
        parts = _in_parts(rows, lambda part: len(part[apart].drop_duplicates()) <= room)
        for at, part in enumerate(parts):
            name, words = f"{stem}-{at + 1}" if at else stem, self._caption(part, about)
            if methods:  # a part may lack a method that another has
                names = scores.names_of(
                    methods,
                    rows[
                        column := scores.choosing_column(
                            rows, options.get("row") or options.get("line")
                        )
                    ],
                )
                options["methods"] = {a: b for a, b in names.items() if part[column].eq(a).any()}
            figure, path = SHAPES[shape](part, **options), self.folder / name
            _, png, *_ = export.save_figure(
                figure, path, part, words, self.venue, formats=("pdf", "png")
            )
            png.write_bytes(small_png(png))
            self.record.figures[name] = keep_recipe(figure, path, part)
            self._keep(name, part, about.title, words)

    def _save_table(self, name: str, table: pd.DataFrame, title: str, words: str) -> None:
        export.write_csv(table, self.folder / f"{name}.csv")
        write_text(self.folder / f"{name}.tex", latex.booktabs(table, words, name))
        self._keep(name, table, title, words)

    def _keep(self, name: str, table: pd.DataFrame, title: str, words: str) -> None:
        self.record.titles[name], self.record.captions[name] = title, words
        self.record.tables[name] = export.text_columns(table)
        self.record.save(self.folder)
