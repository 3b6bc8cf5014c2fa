"""Verbs that make a collection by downloading, editing or rendering videos."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import click

import vidrec_lab as vl
from vidrec_lab.cli import options
from vidrec_lab.cli.data import finish, no_extract
from vidrec_lab.support.errors import InputError


def _list_sets(context: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        from vidrec_lab.sources.recipes import RECIPES, about

        click.echo("\n\n".join(map(about, RECIPES)))
        context.exit()


@click.command()
@click.argument("name", type=str.lower)
@click.option(
    "--list", is_flag=True, expose_value=False, callback=_list_sets, help="Describe the sets."
)
@options.destination
@click.option("--mirror", metavar="URL", help="Read URL/OWNER/NAME in place of the public host.")
@click.option("--overwrite", is_flag=True, help="Replace the collection in DIR.")
@click.option("--from-git", is_flag=True, help="microlens: take undated copies of the tables.")
@click.option("--videos", metavar="N", help="microlens: N densely co-commented videos, or 'all'.")
@click.option("--small", is_flag=True, help="microlens: keep features and small copies only.")
@click.option("--categories", type=options.PATH, help="microlens: your tags_to_summary.csv.")
@no_extract
@options.jobs
def fetch(name: str, from_git: bool, no_extract: bool, jobs: int | None, **given: Any) -> None:
    """Download a public set; run it again to resume.

    microlens comes from its publisher, whose address an http(s) --mirror replaces. Without
    --videos, only its tables are fetched; a video is about 24 MB. Every other set comes by git.
    """
    from vidrec_lab.sources.fetch import fetch_microlens
    from vidrec_lab.sources.recipes import fetch_set

    say = partial(click.echo, err=True)
    own = {option: given.pop(option) for option in ("videos", "small", "categories")}
    git_mirror = (given["mirror"] or "").lower().startswith(("file:", "ssh:"))
    if name == "microlens" and not (from_git or git_mirror):
        own["videos"] = (own["videos"] or "0").lower()
        finish(fetch_microlens(jobs=jobs, say=say, **own, **given), no_extract, jobs)
    elif unfit := [option for option, value in own.items() if value]:
        raise click.UsageError(f"--{unfit[0]} is for microlens as it comes from its publisher")
    else:
        finish(fetch_set(name, say=say, **given), no_extract, jobs)


@click.command()
@click.argument("targets", metavar="[QUERY|URL]...", nargs=-1)
@options.destination
@click.option("--queries", type=options.PATH, metavar="FILE", help="One query or URL a line.")
@click.option("--hours", type=float, help="The budget, in hours of video. Default: 200.")
@click.option("--max-minutes", type=float, help="Keep no longer clip. Default: 10.")
@click.option("--sources", type=int, metavar="N", help="Source videos of each query. Default: 2.")
@click.option("--mix", type=int, metavar="N", help="Record and follow N links of each Mix list.")
@click.option("--max-comments", type=int, metavar="N", help="Keep only a video's newest N.")
@click.option("--pause", type=float, metavar="SECONDS", help="Between videos. Default: 12.")
@click.option("--refresh", is_flag=True, help="Only fetch new comments on the videos in DIR.")
@no_extract
@options.jobs
def crawl(
    targets: tuple[str, ...], to: Path, no_extract: bool, jobs: int | None, **settings: Any
) -> None:
    """Crawl YouTube with yt-dlp; run it again to resume.

    Give search words, or URLs of videos, playlists and channels. Without any, it takes the five
    queries of Zhou et al.
    """
    from vidrec_lab.sources import crawl as crawling
    from vidrec_lab.sources.tables import read_ids

    if queries := settings.pop("queries"):
        targets += tuple(read_ids(queries))
    if (refresh := settings.pop("refresh")) and targets:
        raise click.UsageError("--refresh takes no queries")
    plan = crawling.Plan(targets, **{name: v for name, v in settings.items() if v is not None})
    videos, left_out, stopped = (crawling.refresh if refresh else crawling.crawl)(to, plan)
    for why, ids in left_out.items():
        named = "" if why == "too long" else f": {' '.join(map(repr, ids))}"
        click.echo(f"{len(ids):,} {why}{named}")
    if videos is not None:
        if partial := int((videos.videos["comment_list"] == "partial").sum()):
            click.echo(f"{partial:,} with only part of their comments; --refresh tries the rest")
        finish(videos, no_extract or bool(stopped), jobs)
    if stopped:
        raise InputError(f"stopped: {stopped}. Nothing is lost; the same command resumes.")
    if videos is None:
        raise InputError("no video was kept; try other queries, more --hours or more --max-minutes")


@click.command()
@options.collection
@options.destination
@click.option("--only", multiple=True, metavar="EDIT", help="Make this edit only; repeatable.")
@click.option("--min-seconds", type=float, default=0.0, help="Copy no shorter video.")
@click.option("--min-fps", type=float, default=0.0, help="Copy no video of a lower frame rate.")
def edit(folder: Path, to: Path, only: tuple[str, ...], min_seconds: float, min_fps: float) -> None:
    """Add edited copies and their judgments to a collection, or to a folder of clips."""
    from vidrec_lab.collection.store import is_collection
    from vidrec_lab.sources.copies import add_copies
    from vidrec_lab.sources.folder import import_folder

    with tempfile.TemporaryDirectory() as scratch:
        if is_collection(folder):
            videos = vl.Collection.open(folder)
        else:
            videos = import_folder(folder, Path(scratch, folder.resolve().name))
        grown = add_copies(videos, to, only, min_seconds, min_fps)
    click.echo(f"Added {len(grown) - len(videos):,} copies: {grown.label} is in {to}")


@click.command()
@click.option("--to", type=options.PATH, metavar="DIR", help="Default: data/demo.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
def demo(to: Path | None, seed: int) -> None:
    """Render the synthetic demo, unless it is there already."""
    videos = vl.demo(to, seed)
    click.echo(f"{videos.label} is in {videos.folder}")


COMMANDS = [fetch, crawl, edit, demo]
