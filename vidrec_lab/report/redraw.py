"""Draw a saved figure again, or print a saved table again, from its CSV."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from vidrec_lab.report import export, latex, plots, scores
from vidrec_lab.report.plots.panels import RECIPES, Recipe
from vidrec_lab.report.record import DRAWN, RECORD, Record
from vidrec_lab.report.scores import Methods
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import write_text
from vidrec_lab.support.paths import user_path

SHAPES: dict[str, Callable[..., Figure]] = {
    "curves": plots.curves,
    "dots": plots.dots,
    "zhou": plots.zhou,
    "zhou_times": plots.zhou_times,
}


def keep_recipe(figure: Figure, stem: Path, table: pd.DataFrame) -> dict[str, Any]:
    """How to draw the figure again, for a `Record`. It is empty for a figure drawn by hand."""
    export.beside(stem, DRAWN).unlink(missing_ok=True)
    if not (recipe := RECIPES.get(figure)):
        return {}
    if not recipe.table.equals(table):
        export.write_csv(recipe.table, export.beside(stem, DRAWN))
    text = export.text_columns(recipe.table)
    return {"shape": recipe.shape, "options": recipe.options, "text": text}


def recipe_of(record: Record, folder: Path, name: str) -> Recipe | None:
    """The call that drew the figure `name` of a notebook's folder, if `plots` drew it."""
    if not isinstance(kept := record.figures.get(name), dict) or not kept:
        return None
    drawn = export.beside(folder / name, DRAWN)
    table = export.read_csv(drawn if drawn.exists() else folder / f"{name}.csv", kept["text"])
    return Recipe(kept["shape"], table, dict(kept["options"]))


def redraw(
    csv: str | Path, to: str | Path, methods: Methods = None, venue: str = "acm"
) -> list[Path]:
    """Make a run's figure or table again with chosen methods, without computing anything.

    A table of methods' scores is also drawn as a figure, named `NAME-figure`.

    Args:
        csv: A CSV in a notebook's folder of a run, or among the joined results of `collate`.
        to: The folder for the new files. They have the CSV's name.
        methods: The methods to show, in order. A dictionary also renames them. By default, all.
        venue: "acm" or "ieee".

    Returns:
        The files that were written.

    Example:
        redraw("run/method_comparison/fig10.csv", "paper", {"CSF": "Ours", "SR": "Social"})
    """
    export.check_venue(venue)
    source, target = user_path(csv), user_path(to)
    folder, name = source.parent, source.stem
    if not (folder / RECORD).is_file() or name not in (record := Record.load(folder)).tables:
        raise InputError(f"{source} is not a result that a run's {RECORD} lists beside it")
    if (target / RECORD).exists():
        raise InputError(f"{target} holds a run's own results; choose another folder")
    words, label = (
        record.captions.get(name, f"Data: {record.data}."),
        f"{folder.resolve().name}-{name}",
    )
    table, title = record.read(folder, name), record.titles.get(name, "")
    words = words.replace(title, scores.renamed_in(title, methods, table.get("method", ())), 1)
    written: list[Path] = []
    if not (recipe := recipe_of(record, folder, name)):
        if name in record.figures:
            raise InputError(f"{name} has a drawing of its own; change it in its notebook")
        rows = scores.chosen(table, methods)
        written = [export.beside(target / name, suffix) for suffix in ("tex", "csv")]
        write_text(written[0], latex.booktabs(rows, words, label))
        export.write_csv(rows, written[1])
        if not (recipe := overview(table)):
            return written
        name += "-figure"
    options = recipe.options | ({"methods": methods} if methods else {})
    figure = SHAPES[recipe.shape](recipe.table, **options)
    rows = scores.chosen(
        recipe.table,
        methods,
        scores.choosing_column(recipe.table, options.get("row") or options.get("line")),
    )
    return written + export.save_figure(figure, target / name, rows, words, venue, label=label)


def overview(table: pd.DataFrame) -> Recipe | None:
    """A dot for each method at the usual cut-off, if the table has one score for each."""
    if table.empty or not {"method", "metric", "mean"} <= set(table):
        return None
    rows = scores.at_usual_cutoff(table)
    if rows.duplicated(
        list(rows.columns.intersection(["data", "method", *scores.MEASURED_BY]))
    ).any():
        return None
    return Recipe("dots", rows, {"row": "method", "panel": ["data"] * ("data" in rows)})
