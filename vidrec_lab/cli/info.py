"""The verb that says what a collection holds."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vidrec_lab.cli import options

if TYPE_CHECKING:
    from vidrec_lab.collection import Collection


def _gone(path: str) -> str:
    """A shared copy has no paths, and misses no file."""
    return f"{path} was moved or deleted" if path and not Path(path).is_file() else ""


def _media_problems(videos: "Collection") -> dict[str, str]:
    """Why each unusable file is so: it failed at the import or in extraction, or it has moved."""
    if videos.media.empty:
        return {}
    from vidrec_lab.collection.media.extraction import known_problem
    from vidrec_lab.collection.media.keyframes import keyframes

    causes = {
        video: problem or _gone(path) or known_problem(videos, keyframes(), digest)
        for video, path, digest, problem in videos.media.itertuples(index=False)
    }
    return {video: cause for video, cause in causes.items() if cause}


@click.command()
@options.collection
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def info(folder: Path, as_json: bool) -> None:
    """Count what a collection holds, and name the files that cannot be used."""
    from vidrec_lab.collection import Collection, ratings

    videos = Collection.open(folder)
    problems = _media_problems(videos)
    pictures = videos.pictures.set_index("video_id")["path"].map(_gone)
    lost = {video: cause for video, cause in pictures.items() if cause}
    about = {name: getattr(videos, name) for name in ("name", "origin", "fingerprint", "crawled")}
    about |= videos.counts() | {
        "with_media": len(videos.media) - len(problems),
        "failed_media": len(problems),
        "with_picture": len(pictures) - len(lost),
        "study_answers": len(ratings.answers(folder)),
    }
    if as_json:
        about |= {
            "signals": videos.signals,
            "vectors": videos.vector_notes,
            "links_ranked": videos.links_ranked,
            "histories": videos.histories,
            "problems": problems,
            "picture_problems": lost,
        }
        click.echo(json.dumps(about, indent=2))
        return
    about["signals"] = ", ".join(f"{name} ({n:,})" for name, n in videos.signals.items()) or "none"
    for name, value in about.items():
        click.echo(f"{name:<14} {'unknown' if value is None else value}")
    for name, note in videos.vector_notes.items():
        click.echo(f"{'vectors':<14} {name}: {note or 'imported'}")
    if not videos.links_ranked:
        click.echo("The links have no rank.")
    if videos.histories:
        click.echo("Each user's comments are listed in order, oldest first.")
    for video, problem in [*problems.items(), *lost.items()]:
        click.echo(f"{video}: {problem}")


COMMANDS = [info]
