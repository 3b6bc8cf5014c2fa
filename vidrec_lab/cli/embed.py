"""The verb that stores learned vectors in a collection."""

from importlib.util import find_spec
from pathlib import Path

import click

from vidrec_lab.cli import options
from vidrec_lab.support.errors import InputError, Unsupported

PICTURE_MODEL = "facebook/dinov2-small"
SENTENCE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@click.command()
@options.collection
@click.option("--only", type=click.Choice(["picture", "sentence"]), help="Make this set alone.")
@click.option("--picture-model", default=PICTURE_MODEL, metavar="MODEL", show_default=True)
@click.option("--sentence-model", default=SENTENCE_MODEL, metavar="MODEL", show_default=True)
@options.jobs
@options.scheduler
def embed(
    folder: Path,
    only: str | None,
    picture_model: str,
    sentence_model: str,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Store learned vectors of each video's frames and words.

    They become content=picture and content=sentence, and CSF+ uses both. A video that cannot be
    played is embedded by its picture. MODEL is a local folder, or OWNER/NAME[@REVISION] on the
    Hugging Face hub.
    """
    if not all(map(find_spec, ("torch", "transformers"))):
        raise InputError("embed needs an extra: run pip install '.[embed]' in the kit's folder")
    from vidrec_lab.collection import Collection
    from vidrec_lab.sources.embed import picture_vectors, sentence_vectors
    from vidrec_lab.sources.encoders import Model

    videos = Collection.open(folder)
    has_files = videos.playable["path"].ne("").any() or videos.pictures["path"].ne("").any()
    sets = {
        "picture": (has_files, "video files or pictures", picture_vectors, picture_model),
        "sentence": (any(videos.texts), "words", sentence_vectors, sentence_model),
    }
    asked = [only] if only else list(sets)
    possible = [name for name in asked if sets[name][0]]
    if not possible:
        lacks = ", and no ".join(sets[name][1] for name in asked)
        raise Unsupported(f"{videos.name} has nothing to embed: no {lacks}")
    for name in possible:
        _, _, vectors_of, model_name = sets[name]
        model = Model.named(model_name)
        table = vectors_of(videos, model, jobs, scheduler)
        if len(table):
            videos = videos.store_vectors(name, table, model.note)
        click.echo(f"{name}: {len(table):,} of {len(videos):,} videos, by {model.note}")


COMMANDS = [embed]
