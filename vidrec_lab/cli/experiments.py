"""Verbs that run notebooks, and turn their runs into a paper's figures and tables."""

import shutil
from pathlib import Path
from typing import Any

import click

from vidrec_lab.cli import options
from vidrec_lab.support.paths import shown, working_folder

_collection = click.argument("folders", metavar="[DIR]...", nargs=-1)
_out = click.option("--out", type=options.PATH, metavar="DIR", help="Default: under results/runs.")
_venue = click.option("--venue", default="acm", metavar="NAME", help="acm (the default) or ieee.")
_methods = click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME[=NEW]",
    help="A method to show, and its new name. Repeat it, in the order that you want.",
)


@click.command()
@_collection
@click.option("--only", multiple=True, metavar="NAME", help="A notebook, such as omega_sweep.")
@options.settings
@_out
@options.jobs
def reproduce(folders: tuple[str, ...], only: tuple[str, ...], **choices: Any) -> None:
    """Run the notebooks on each collection; without DIR, on the synthetic demo."""
    from vidrec_lab.cli.runner import reproduce

    names = [name.strip() for given in only for name in given.split(",")]
    if len(folders) > 1:
        run, outcomes = reproduce.reproduce_several(folders, only=names, **choices)
    else:
        run, outcomes = reproduce.reproduce("".join(folders), names, **choices)
    click.echo(f"Notebooks, tables and figures are in {run}; start at report.html")
    if failed := [name for name, outcome in outcomes.items() if outcome.status == "failed"]:
        raise click.ClickException(f"failed: {', '.join(failed)}")


@click.command()
@click.argument("name")
@_collection
@click.option(
    "--grid",
    multiple=True,
    metavar="K=V1,V2",
    callback=options.parse_pairs,
    help="Values to try; put a list in brackets.",
)
@options.settings
@_out
@click.option("--table", metavar="NAME", help="Which of the notebook's tables to join.")
@click.option("--force", is_flag=True, help="Run the points that are done again too.")
@options.jobs
@options.scheduler
def sweep(name: str, folders: tuple[str, ...], grid: dict[str, str], **choices: Any) -> None:
    """Run the notebook NAME once per grid point, and join the results. Run it again to resume."""
    from vidrec_lab.cli.runner import notebooks, sweep

    if not grid and len(folders) < 2:
        raise click.UsageError("give --grid, or several collections")
    values = {setting: notebooks.split_values(text) for setting, text in grid.items()}
    run, points = sweep.sweep(name, values, folders, **choices)
    click.echo(f"The points and their joined table are in {run}")
    if failed := int((points["status"] == "failed").sum()):
        raise click.ClickException(f"{failed} of {len(points)} points failed; see points.csv")


@click.command()
def init() -> None:
    """Copy the notebooks into ./notebooks. A notebook that is already there stays as it is."""
    from vidrec_lab.cli.runner.notebooks import shipped

    (folder := working_folder() / "notebooks").mkdir(exist_ok=True)
    copied = [shutil.copy(path, folder) for path in shipped() if not (folder / path.name).exists()]
    click.echo(f"Copied {len(copied)} notebooks to {folder}; kept {len(shipped()) - len(copied)}")


@click.command()
@click.argument("runs", metavar="RUN...", type=options.PATH, nargs=-1, required=True)
@options.destination
@_methods
@_venue
def collate(runs: tuple[Path, ...], to: Path, methods: tuple[str, ...], venue: str) -> None:
    """Join runs on several data sets: overall verdicts, tables, figures and a LaTeX skeleton."""
    from vidrec_lab.report.collate import collate

    folder = collate(runs, to, methods, venue)
    click.echo(f"The joined results are in {shown(folder)}; start at report.html or verdicts.md")


@click.command()
@click.argument("tables", metavar="CSV...", type=options.PATH, nargs=-1, required=True)
@options.destination
@_methods
@_venue
@click.option("--metric", multiple=True, metavar="NAME", help="A metric to show, such as MAP.")
@click.option("--cutoff", multiple=True, type=int, metavar="N", help="A length of list to show.")
@click.option("--data", multiple=True, metavar="NAME", help="A data set of a collation to show.")
@click.option("--width", type=click.Choice(["column", "page"]), help="The figure's width.")
@click.option("--xlabel", metavar="TEXT", help="The label of the horizontal axis.")
@click.option("--ylabel", metavar="TEXT", help="The label of the vertical axis.")
@click.option("--caption", default="", metavar="TEXT", help="A caption in place of the kit's.")
def redraw(tables: tuple[Path, ...], **choices: Any) -> None:
    """Make figures or tables again from their CSVs, with what you choose to show."""
    from vidrec_lab.report.redraw import redraw

    for table in tables:
        click.echo("\n".join(map(shown, redraw(table, **choices))))


COMMANDS = [reproduce, sweep, init, collate, redraw]
