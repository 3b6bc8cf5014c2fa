"""Verbs for a user study whose raters have no Jupyter."""

from pathlib import Path

import click

import vidrec_lab as vl
from vidrec_lab.cli import options


@click.group()
def study() -> None:
    """Export a page for raters, and import their answers."""


@study.command()
@options.collection
@options.destination
@click.option("--method", "methods", multiple=True, help="Repeatable; default: the paper's four.")
@click.option("--queries", type=options.PATH, metavar="FILE", help="Source videos, one id a line.")
@click.option("--top", type=click.IntRange(min=1), default=20, show_default=True, metavar="K")
@click.option("--scale", type=click.Choice(["five", "binary"]), default="five", show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
def export(
    folder: Path,
    to: Path,
    methods: tuple[str, ...],
    queries: Path | None,
    top: int,
    scale: str,
    seed: int,
) -> None:
    """Write a folder with the rating page and its clips."""
    from vidrec_lab.evaluation.pooling import study_lists
    from vidrec_lab.tables import read_ids
    from vidrec_lab.ui.page import check_destination

    check_destination(to)
    videos = vl.Collection.open(folder)
    sources = read_ids(queries) if queries else []
    pooled = vl.Study(videos, study_lists(videos, methods, sources, top), scale, seed)
    page = pooled.export(to)
    click.echo(f"{len(pooled.pool):,} pairs from {', '.join(pooled.lists.methods)} are in {page}")


@study.command("import")
@options.collection
@click.argument("files", metavar="FILE...", type=options.PATH, nargs=-1, required=True)
@click.option("--renamed", is_flag=True, help="The page came from these videos under another name.")
def import_(folder: Path, files: tuple[Path, ...], renamed: bool) -> None:
    """Add the answers that raters saved from the page."""
    from vidrec_lab.ui.answers import import_answers, stored

    videos = vl.Collection.open(folder)
    added = import_answers(videos, *files, renamed=renamed)
    click.echo(f"New answers: {added:,}. Ratings in {videos.name}, by rater:")
    for rater, grades in stored(videos).groupby("rater")["grade"]:
        click.echo(f"  {rater!r}: {len(grades):,}, with a mean of {grades.mean():.2f}")


COMMANDS = [study]
