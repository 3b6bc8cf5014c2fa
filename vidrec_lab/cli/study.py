"""Verbs for a user study whose raters have no Jupyter."""

from pathlib import Path
from typing import Any

import click

import vidrec_lab as vl
from vidrec_lab.algorithms import papers
from vidrec_lab.cli import options


@click.group()
def study() -> None:
    """Export a page for raters, import their answers, and see how far they are."""


@study.command()
@options.collection
@options.destination
@click.option("--method", multiple=True, help="Repeatable. Default: what the notebooks compare.")
@click.option("--queries", type=options.PATH, metavar="FILE", help="Source videos, one id a line.")
@click.option("--top", type=click.IntRange(min=1), default=max(papers.CUTOFFS), show_default=True)
@click.option("--scale", help="five or binary. Default: that of the answers so far, or else five.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--rater", "raters", multiple=True, help="Repeatable: split the pairs among these.")
@click.option("--overlap", type=float, help="The share of the pairs that all get. Default: 0.2.")
@click.option("--dry-run", is_flag=True, help="Only say how many pairs, and how long they take.")
def export(
    folder: Path, to: Path, method: list[str], queries: Path, top: int, dry_run: bool, **how: Any
) -> None:
    """Write a folder with the rating page and its clips."""
    from vidrec_lab.sources.tables import read_ids

    videos = vl.Collection.open(folder)
    lists = vl.study_lists(videos, method, read_ids(queries) if queries else [], top)
    pooled = vl.Study(videos, lists, **how)
    click.echo(pooled.summary())
    if not dry_run:
        click.echo(f"The page is {pooled.export(to)}")


@study.command("import")
@options.collection
@click.argument("files", metavar="FILE...", type=options.PATH, nargs=-1, required=True)
@click.option("--renamed", is_flag=True, help="The page came from these videos under another name.")
@click.option("--rater", metavar="NAME", help="The name to keep one person's files under.")
def import_(folder: Path, files: tuple[Path, ...], renamed: bool, rater: str | None) -> None:
    """Add the answers that raters saved from the page."""
    from vidrec_lab.collection import ratings
    from vidrec_lab.ui.answers import import_answers

    videos = vl.Collection.open(folder)
    added = import_answers(videos, files, renamed=renamed, rater=rater)
    click.echo(f"New answers: {added:,}. Ratings in {videos.name}, by rater:")
    for name, grades in ratings.merged(videos).groupby("rater")["grade"]:
        click.echo(f"  {name!r}: {len(grades):,}, with a mean of {grades.mean():.2f}")


@study.command()
@options.collection
def status(folder: Path) -> None:
    """Show each rater's progress, and the claims that the ratings can decide."""
    pooled = vl.Study(vl.Collection.open(folder))
    click.echo(pooled.summary())
    for row in pooled.progress().itertuples():
        click.echo(f"  {row.rater!r}: {row.rated:,} rated, {row.left:,} left")
    for row in pooled.claims().itertuples():
        click.echo(f"{row.claim}: {row.state}")


COMMANDS = [study]
