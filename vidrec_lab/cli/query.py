"""Verbs that recommend from a collection, and extract its features."""

import sys
from pathlib import Path

import click

import vidrec_lab as vl
from vidrec_lab.cli import options

# Programs read this CSV, and many real ids start with - or @. Those call nothing, so they stay.
_COULD_RUN = r"(?s)^(\s*(?:=|[-+@].*[(|!]))"


@click.command()
@options.collection
@click.option("--method", "name", default="CSF+", show_default=True, help="A name, or module:Name.")
@click.option("--top", type=click.IntRange(min=1), default=10, show_default=True, metavar="K")
@click.option("--video", metavar="ID", help="The clicked video.")
@click.option("--queries", type=options.PATH, metavar="FILE", help="One id a line.")
@options.settings
@click.option("--csv", "as_csv", is_flag=True, help="Print query,rank,video,score.")
def recommend(
    folder: Path,
    name: str,
    top: int,
    video: str | None,
    queries: Path | None,
    settings: dict[str, str],
    as_csv: bool,
) -> None:
    """List the best videos for a clicked one."""
    if (video is None) == (queries is None):
        raise click.UsageError("give either --video or --queries")
    videos = vl.Collection.open(folder)
    asked = [str(video)]
    if queries:
        from vidrec_lab.sources.tables import read_ids

        asked = read_ids(queries)
    lists = vl.run({name: vl.method(name, **settings)}, videos, asked, top)
    click.echo("; ".join([f"{name} on {videos.label}", *lists.notes[name]]), err=True)
    table = lists.table[["query", "rank", "video", "score"]].copy()
    if empty := sorted(set(asked) - set(table["query"])):
        more = f" and {len(empty) - 1} more" if len(empty) > 1 else ""
        click.echo(f"{name} finds nothing related to {empty[0]}{more}", err=True)
    if as_csv:
        ids = table[["query", "video"]].astype(str)
        table[list(ids)] = ids.replace(_COULD_RUN, r"'\1", regex=True)
        if table[list(ids)].ne(ids).any(axis=None):
            click.echo("Warning: ids that a spreadsheet could run got a leading '", err=True)
        table.to_csv(sys.stdout, index=False, lineterminator="\n")
    elif len(table):
        titles = videos.videos["title"].iloc[videos.rows(table["video"])]
        table["title"] = titles.str.replace(r"[\x00-\x1f\x7f-\x9f]", " ", regex=True).str[:60].array
        click.echo(table.to_string(index=False, float_format="{:.4f}".format))


@click.command()
@options.collection
@options.jobs
@options.scheduler
def extract(folder: Path, jobs: int | None, scheduler: str | None) -> None:
    """Compute and cache every video's keyframes; run it again to resume."""
    from vidrec_lab.collection.media import extraction
    from vidrec_lab.collection.media.keyframes import keyframes

    videos = vl.Collection.open(folder)
    extraction.extract(videos, keyframes(), jobs, scheduler)
    problems = extraction.problems(videos, keyframes())
    for video, problem in problems.items():
        click.echo(f"Warning: {video}: {problem}", err=True)
    click.echo(f"{len(videos.playable) - len(problems)} of {len(videos)} videos have keyframes")


COMMANDS = [recommend, extract]
