"""Verbs for a user study whose raters have no Jupyter."""

from pathlib import Path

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
@click.option(
    "--method",
    "methods",
    multiple=True,
    help="A name or module:Name; repeatable. Default: those that the notebooks compare.",
)
@click.option("--queries", type=options.PATH, metavar="FILE", help="Source videos, one id a line.")
@click.option(
    "--top", type=click.IntRange(min=1), default=max(papers.CUTOFFS), show_default=True, metavar="K"
)
@click.option(
    "--scale",
    type=click.Choice(["five", "binary"]),
    help="Default: that of the answers so far, or else five.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--rater", "raters", multiple=True, help="Repeatable: split the pairs among these.")
@click.option(
    "--overlap",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="The share of the pairs that all of those raters get. Default: 0.2.",
)
@click.option("--dry-run", is_flag=True, help="Only say how many pairs, and how long they take.")
def export(
    folder: Path,
    to: Path,
    methods: tuple[str, ...],
    queries: Path | None,
    top: int,
    scale: str | None,
    seed: int,
    raters: tuple[str, ...],
    overlap: float | None,
    dry_run: bool,
) -> None:
    """Write a folder with the rating page and its clips."""
    from vidrec_lab.evaluation.pooling import study_lists
    from vidrec_lab.sources.tables import read_ids
    from vidrec_lab.ui.page import check_destination

    check_destination(to)
    videos = vl.Collection.open(folder)
    lists = study_lists(videos, methods, read_ids(queries) if queries else [], top)
    pooled = vl.Study(videos, lists, scale, seed, raters=raters, overlap=overlap)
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
    from vidrec_lab.ui.answers import import_answers, stored

    videos = vl.Collection.open(folder)
    added = import_answers(videos, files, renamed=renamed, rater=rater)
    click.echo(f"New answers: {added:,}. Ratings in {videos.name}, by rater:")
    for name, grades in stored(videos).groupby("rater")["grade"]:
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
