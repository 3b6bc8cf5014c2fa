"""Verbs that make a collection from files, and that count, embed or share one."""

import json
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vidrec_lab.cli import options
from vidrec_lab.support.errors import InputError, Unsupported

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


def _gone(path: str) -> str:
    """A shared copy has no paths, and misses no file."""
    return f"{path} was moved or deleted" if path and not Path(path).is_file() else ""


@click.command()
@options.collection
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def info(folder: Path, as_json: bool) -> None:
    """Count what a collection holds, and name the files that cannot be used."""
    from vidrec_lab.collection import Collection, ratings
    from vidrec_lab.collection.media.extraction import known_problem
    from vidrec_lab.collection.media.keyframes import keyframes

    videos = Collection.open(folder)
    problems = {
        video: cause
        for video, path, digest, problem in videos.media.itertuples(index=False)
        if (cause := problem or _gone(path) or known_problem(videos, keyframes(), digest))
    }
    pictures = videos.pictures.set_index("video_id")["path"].map(_gone)
    lost = {video: cause for video, cause in pictures.items() if cause}
    fields = "name", "origin", "fingerprint", "crawled", "links_ranked", "histories"
    about = {name: getattr(videos, name) for name in fields} | videos.counts()
    about |= {
        "with_media": len(videos.media) - len(problems),
        "failed_media": len(problems),
        "with_picture": len(pictures) - len(lost),
        "study_answers": len(ratings.answers(folder)),
    }
    named: dict[str, dict[str, Any]] = {"signals": videos.signals, "vectors": videos.vector_notes}
    named |= {"problems": problems, "picture_problems": lost}
    if as_json:
        click.echo(json.dumps(about | named, indent=2))
        return
    for name, value in about.items():
        click.echo(f"{name:<14} {'unknown' if value is None else value}")
    for kind, entries in named.items():
        for name, value in entries.items():
            click.echo(f"{kind:<14} {name}: {value or 'imported'}")


@click.command()
@options.collection
@click.option("--only", type=click.Choice(["picture", "frames", "sentence"]), help="Just this set.")
@click.option("--picture-model", metavar="MODEL", help="Default: DINOv2, small.")
@click.option("--sentence-model", metavar="MODEL", help="Default: a multilingual MiniLM.")
@options.jobs
@options.scheduler
def embed(
    folder: Path, only: str | None, picture_model: str, sentence_model: str, **workers: Any
) -> None:
    """Store learned vectors of each video's frames and words.

    They become content=frames (a vector for each keyframe), content=picture (their mean, or else
    the vector of a thumbnail) and content=sentence. MODEL is a local folder, or
    OWNER/NAME[@REVISION] on the Hugging Face hub.
    """
    if not all(map(find_spec, ("torch", "transformers", "sentence_transformers"))):
        raise InputError("embed needs an extra: run pip install '.[embed]' in the kit's folder")
    from vidrec_lab.collection import Collection
    from vidrec_lab.sources.embed import Embedder
    from vidrec_lab.sources.encoders import PICTURE_MODEL, SENTENCE_MODEL, Model

    videos = Collection.open(folder)
    has_files = videos.playable["path"].ne("").any() or videos.pictures["path"].ne("").any()
    steps = []
    if has_files and only != "sentence":
        steps.append((Embedder.sets_of_pictures, picture_model or PICTURE_MODEL))
    if any(videos.texts) and only in (None, "sentence"):
        steps.append((Embedder.sets_of_words, sentence_model or SENTENCE_MODEL))
    if not steps:
        raise Unsupported(f"{videos.name} has nothing to embed{f' as {only}' if only else ''}")
    for step, model in steps:
        for name, made in step(Embedder(Model.named(model), **workers), videos).items():
            if only not in (None, name) or made.table.empty:
                continue
            if name in videos.sets and videos.sets[name].origin != "embed":
                click.echo(f"Warning: {name!r} names vectors of your own, so they stay", err=True)
                continue
            videos, done = videos.store_set(name, made), made.table.index.nunique()
            click.echo(f"{name}: {done:,} of {len(videos):,} videos, by {made.note}")


COMMANDS = [import_, share, info, embed]
