"""The verb that says what a collection holds."""

import json
from pathlib import Path
from typing import Any

import click

from vidrec_lab.cli import options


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


COMMANDS = [info]
