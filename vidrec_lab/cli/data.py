"""Verbs that make a collection from files, and share one."""

from collections.abc import Callable
from importlib import import_module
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


def _source(name: str, about: str, *own_options: Callable[[Any], Any]) -> None:
    """Add the verb that calls `sources.NAME.import_NAME`."""

    def verb(path: Path, to: Path, no_extract: bool, jobs: int | None, **given: Any) -> None:
        importer = getattr(import_module(f"vidrec_lab.sources.{name}"), f"import_{name}")
        finish(importer(path, to, **given), no_extract, jobs)

    for option in (
        *own_options,
        options.jobs,
        no_extract,
        click.option("--overwrite", is_flag=True, help="Replace the collection in DIR."),
        click.option("--crawled", metavar="DATE", help="Default: the latest date in the data."),
        options.destination,
        click.argument("path", type=options.PATH),
    ):
        option(verb)
    import_.command(name, help=about)(verb)


_CORE = "Keep only users with K videos, and videos with K users."
_MAP = "The kit's name for a file or column, as plays.csv=comments or item=video_id; repeatable."
_INDEPENDENT = "No comment went into this set of vectors, so it stays when comments are held out."
_core = click.option("--core", type=click.IntRange(min=1), metavar="K", help=_CORE)
_source(
    "folder",
    "Video files, pictures, tables, RecBole files, and exports of yt-dlp and other tools.",
    _core,
    click.option(
        "--map", "mapping", multiple=True, metavar="A=B", callback=options.parse_pairs, help=_MAP
    ),
    click.option("--histories", is_flag=True, help="Each user's rows are in order, oldest first."),
    click.option("--independent", multiple=True, metavar="NAME", help=_INDEPENDENT),
    click.option("--update", is_flag=True, help="Add to the collection in DIR."),
)
_source("movielens", "An unpacked MovieLens release, with its ratings in place of comments.", _core)
_source("microlens", "The MicroLens files, as their publisher gives them.", _core)
_source("sfu", "A crawl of related links by Simon Fraser University.")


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
