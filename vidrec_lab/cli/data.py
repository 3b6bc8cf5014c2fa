"""Verbs that make a collection from files, and share one."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vidrec_lab.cli import options

if TYPE_CHECKING:
    from vidrec_lab.collection import Collection

no_extract = click.option("--no-extract", is_flag=True, help="Leave keyframes until first use.")


def finish(videos: "Collection", no_extract: bool, jobs: int | None) -> None:
    """Say what was saved, then extract its keyframes and name the files that fail."""
    held = videos.counts()
    parts = [f"{held[name]:,} {name}" for name in ("users", "comments", "links") if held[name]]
    parts += [f"{held['with_media']:,} with media"]
    parts += [f"{held['with_picture']:,} with a picture"] if held["with_picture"] else []
    click.echo(f"{videos.label} is in {videos.folder}: {', '.join(parts)}")
    if no_extract or videos.playable.empty:
        return
    from vidrec_lab.collection.media import extraction
    from vidrec_lab.collection.media.keyframes import keyframes

    extraction.extract(videos, keyframes(), jobs)
    for video, problem in extraction.problems(videos, keyframes()).items():
        click.echo(f"Warning: {videos.playable['path'][video]}: {problem}", err=True)


@click.group("import")
def import_() -> None:
    """Make a collection from files that you have."""


def _source(verb: Callable[..., None]) -> click.Command:
    for option in (
        options.jobs,
        no_extract,
        click.option("--overwrite", is_flag=True, help="Replace the collection in DIR."),
        click.option("--crawled", metavar="DATE", help="Default: the latest date in the data."),
        options.destination,
        click.argument("path", type=options.PATH),
    ):
        verb = option(verb)
    return import_.command()(verb)


_core = click.option(
    "--core",
    type=click.IntRange(min=1),
    metavar="K",
    help="Keep only users with K videos, and videos with K users.",
)


@_source
@_core
@click.option(
    "--map",
    "mapping",
    multiple=True,
    metavar="YOURS=OURS",
    callback=options.parse_pairs,
    help="The kit's name for a file or column, as plays.csv=comments or item=video_id; repeatable.",
)
@click.option("--histories", is_flag=True, help="Each user's rows are in order, oldest first.")
@click.option(
    "--independent",
    multiple=True,
    metavar="NAME",
    help="No comment went into this set of vectors, so it stays when comments are held out.",
)
@click.option("--update", is_flag=True, help="Add to the collection in DIR.")
def folder(no_extract: bool, jobs: int | None, **given: Any) -> None:
    """Video files, pictures, tables, RecBole files, and exports of yt-dlp and other tools."""
    from vidrec_lab.sources.folder import import_folder

    finish(import_folder(**given), no_extract, jobs)


@_source
@_core
def movielens(no_extract: bool, jobs: int | None, **given: Any) -> None:
    """An unpacked MovieLens release, with its ratings in place of comments."""
    from vidrec_lab.sources.movielens import import_movielens

    finish(import_movielens(**given), no_extract, jobs)


@_source
@_core
def microlens(no_extract: bool, jobs: int | None, **given: Any) -> None:
    """The MicroLens files, as their publisher gives them."""
    from vidrec_lab.sources.microlens import import_microlens

    finish(import_microlens(**given), no_extract, jobs)


@_source
def sfu(path: Path, to: Path, no_extract: bool, jobs: int | None, **given: Any) -> None:
    """A crawl of related links by Simon Fraser University."""
    from vidrec_lab.sources.sfu import import_sfu

    finish(import_sfu(path, to, **given), no_extract, jobs)


@click.command()
@options.collection
@options.destination
@options.jobs
def share(folder: Path, to: Path, jobs: int | None) -> None:
    """Copy a collection for others, without its media or key."""
    from vidrec_lab.collection import Collection
    from vidrec_lab.sources.share import share as write_copy

    copy = write_copy(Collection.open(folder), to, jobs)
    size = sum(path.stat().st_size for path in to.rglob("*") if path.is_file())
    click.echo(f"{copy.label} is in {to} ({size / 1e6:,.1f} MB), without its media or key")


COMMANDS = [import_, share]
