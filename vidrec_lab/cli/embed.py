"""The verb that stores learned vectors in a collection."""

from importlib.util import find_spec
from pathlib import Path

import click

from vidrec_lab.cli import options
from vidrec_lab.support.errors import InputError, Unsupported


@click.command()
@options.collection
@click.option(
    "--only", type=click.Choice(["picture", "frames", "sentence"]), help="Store this set alone."
)
@click.option("--picture-model", metavar="MODEL", help="Default: DINOv2, small.")
@click.option("--sentence-model", metavar="MODEL", help="Default: a multilingual MiniLM.")
@options.jobs
@options.scheduler
def embed(
    folder: Path,
    only: str | None,
    picture_model: str | None,
    sentence_model: str | None,
    jobs: int | None,
    scheduler: str | None,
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
        for name, made in step(Embedder(Model.named(model), jobs, scheduler), videos).items():
            if only not in (None, name) or made.table.empty:
                continue
            if name in videos.sets and videos.sets[name].origin != "embed":
                click.echo(f"Warning: {name!r} names vectors of your own, so they stay", err=True)
                continue
            videos, done = videos.store_set(name, made), made.table.index.nunique()
            click.echo(f"{name}: {done:,} of {len(videos):,} videos, by {made.note}")


COMMANDS = [embed]
