"""Verbs that turn finished runs into a paper's figures and tables."""

from pathlib import Path

import click

from vidrec_lab.cli import options
from vidrec_lab.support.paths import shown

_venue = click.option("--venue", default="acm", metavar="NAME", help="acm (the default) or ieee.")
_methods = click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME[=NEW]",
    help="A method to show, and its new name. Repeat it, in the order that you want.",
)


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
def redraw(tables: tuple[Path, ...], to: Path, methods: tuple[str, ...], venue: str) -> None:
    """Make a run's figures or tables again from their CSVs, with the methods that you choose."""
    from vidrec_lab.report.redraw import redraw

    for table in tables:
        click.echo("\n".join(map(shown, redraw(table, to, methods, venue))))


COMMANDS = [collate, redraw]
