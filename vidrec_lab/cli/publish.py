"""Verbs that turn finished runs into a paper's figures and tables."""

from pathlib import Path
from typing import Any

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


COMMANDS = [collate, redraw]
