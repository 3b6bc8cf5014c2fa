"""Draw a saved figure again, or print a saved table again, from its CSV."""

from collections.abc import Sequence
from pathlib import Path

from vidrec_lab.report import export, joined, scores
from vidrec_lab.report.record import RECORD, Record, write_csv
from vidrec_lab.report.scores import Methods
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import delivered, safe_name
from vidrec_lab.support.paths import user_path


def redraw(
    csv: str | Path,
    to: str | Path,
    methods: Methods = None,
    venue: str = "acm",
    *,
    metric: str | Sequence[str] = (),
    cutoff: int | Sequence[int] = (),
    data: str | Sequence[str] = (),
    width: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    caption: str = "",
    edit: joined.Edit = None,
) -> list[Path]:
    """Make a run's figure or table again, without computing anything. Returns the new files.

    A table of methods' scores is also drawn as a figure, named `NAME-figure`.

    Args:
        csv: A CSV of a run, or of what `collate` wrote.
        to: The folder for the new files. They have the CSV's name, followed by any chosen metric,
            cut-off and data. They replace only those of an earlier `redraw` of the same result.
        methods: The methods to show, in order. A dictionary also renames them. By default, all.
        venue: "acm" or "ieee".
        metric, cutoff, data: One or several metrics, lengths of list and data sets to show.
        width: "column" or "page".
        xlabel, ylabel, caption: Your own words for the axes and the caption.
        edit: A function that receives the Matplotlib figure before it is saved.

    Example:
        redraw("run/figures/zhou-fig10.csv", "paper", {"CSF": "Ours", "SR": "SR"}, metric="MAP")
    """
    export.check_venue(venue)
    if width not in (None, "column", "page"):
        raise InputError(f"unknown width {width!r}; choose column or page")
    source, target = user_path(csv), user_path(to)
    record, name = Record.load(source.parent), source.stem
    if name not in record.results:
        raise InputError(f"{source} is not a result that the {RECORD} beside it lists")
    result, rows = record.results[name], record.read(name)
    if result.shape == "by hand":
        raise InputError(f"{name} has a drawing of its own; change it in its notebook")
    for column, given in {"data": data, "metric": metric, "cutoff": cutoff}.items():
        values = list(map(str, [given] if isinstance(given, str | int) else given))
        scores.chosen(rows, values, column)  # which refuses an unknown value
        rows = rows[rows[column].map(scores.plain).isin(values)] if values else rows
        name += "".join(f"-{'top' * (column == 'cutoff')}{safe_name(one)}" for one in values)
    words = {"width": width, "xlabel": xlabel, "ylabel": ylabel}
    result.options |= {option: text for option, text in words.items() if text is not None}
    owner = f"redraw {name} {digest(str(source.resolve()))[:12]}"
    with delivered(target, owner) as made:
        if not result.shape:
            joined.save_table(result, rows, made / name, methods, caption)
            write_csv(scores.chosen(rows, methods), made / f"{name}.csv")
        stem = made / (name if result.shape else f"{name}-figure")
        joined.save_figures(result, rows, stem, venue, methods, caption, edit)
        return [target / path.name for path in sorted(made.iterdir())]
