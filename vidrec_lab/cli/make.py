"""Verbs that make videos."""

import tempfile
from pathlib import Path

import click

import vidrec_lab as vl
from vidrec_lab.cli import options


@click.command()
@options.collection
@options.destination
@click.option("--only", multiple=True, metavar="EDIT", help="Make this edit only; repeatable.")
@click.option("--min-seconds", type=float, default=0.0, help="Copy no shorter video.")
@click.option("--min-fps", type=float, default=0.0, help="Copy no video of a lower frame rate.")
def edit(folder: Path, to: Path, only: tuple[str, ...], min_seconds: float, min_fps: float) -> None:
    """Add edited copies of the videos, and their judgments.

    DIR is a collection, or a folder that `import folder` reads.
    """
    from vidrec_lab.collection.media.edits import EDITS
    from vidrec_lab.collection.store import is_collection
    from vidrec_lab.sources.copies import add_copies
    from vidrec_lab.sources.folder import import_folder

    with tempfile.TemporaryDirectory() as scratch:
        if is_collection(folder):
            videos = vl.Collection.open(folder)
        else:
            videos = import_folder(folder, Path(scratch, folder.resolve().name))
        grown = add_copies(videos, to, only or tuple(EDITS), min_seconds, min_fps)
    click.echo(f"Added {len(grown) - len(videos):,} copies: {grown.label} is in {to}")


@click.command()
@click.option("--to", type=options.PATH, metavar="DIR", help="Default: data/demo.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
def demo(to: Path | None, seed: int) -> None:
    """Render the synthetic demo, unless it is there already."""
    videos = vl.demo(to, seed)
    click.echo(f"{videos.label} is in {videos.folder}")


COMMANDS = [edit, demo]
