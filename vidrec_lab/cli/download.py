"""Verbs that make a collection from the internet."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from vidrec_lab.cli import options
from vidrec_lab.cli.data import finish, no_extract
from vidrec_lab.support.errors import InputError


@click.command()
@click.argument("name", metavar="NAME", type=click.Choice(["microlens"], case_sensitive=False))
@options.destination
@click.option("--videos", default="0", metavar="N", help="N densely co-commented videos, or 'all'.")
@click.option("--small", is_flag=True, help="Keep features and small copies, not the originals.")
@click.option("--mirror", metavar="URL", help="In place of the publisher's address.")
@click.option("--categories", type=options.PATH, metavar="FILE", help="Your tags_to_summary.csv.")
@click.option("--overwrite", is_flag=True, help="Replace the collection; downloads are reused.")
@no_extract
@options.jobs
def fetch(name: str, videos: Any, no_extract: bool, jobs: int | None, **given: Any) -> None:
    """Download a public set; run it again to resume.

    NAME is microlens. Without --videos, only its tables are fetched. 3,000 videos are about 70 GB
    to download; with --small, they take under 10 GB on disk.
    """
    from vidrec_lab.sources.fetch import TERMS, fetch_microlens

    click.echo(TERMS, err=True)
    wanted = int(videos) if videos.isdecimal() else videos.lower()
    say = partial(click.echo, err=True)
    finish(fetch_microlens(videos=wanted, jobs=jobs, say=say, **given), no_extract, jobs)


@click.command()
@click.argument("targets", metavar="[QUERY|URL]...", nargs=-1)
@options.destination
@click.option("--queries", type=options.PATH, metavar="FILE", help="One query or URL a line.")
@click.option("--hours", type=float, help="The budget, in hours of video. Default: 200.")
@click.option("--max-minutes", type=float, help="Keep no longer clip. Default: 10.")
@click.option("--sources", type=int, metavar="N", help="Source videos of each query. Default: 2.")
@click.option("--mix", type=int, metavar="N", help="Record and follow N links of each Mix list.")
@click.option(
    "--max-comments",
    type=int,
    metavar="N",
    help="Keep only a video's newest N. Default: all, or 100 in a trial of up to one hour.",
)
@click.option("--pause", type=float, metavar="SECONDS", help="Between videos. Default: 12.")
@click.option("--refresh", is_flag=True, help="Only fetch new comments on the videos in DIR.")
@no_extract
@options.jobs
def crawl(
    targets: tuple[str, ...],
    to: Path,
    queries: Path | None,
    refresh: bool,
    no_extract: bool,
    jobs: int | None,
    **settings: Any,
) -> None:
    """Crawl YouTube with yt-dlp; run it again to resume.

    Give search words, or URLs of videos, playlists and channels. Without any, it takes the five
    queries of Zhou et al.
    """
    from vidrec_lab.sources import crawl as crawling
    from vidrec_lab.sources.tables import read_ids

    if queries:
        targets += tuple(read_ids(queries))
    if refresh and targets:
        raise click.UsageError("--refresh takes no queries")
    plan = crawling.Plan(targets, **{name: v for name, v in settings.items() if v is not None})
    if plan.is_trial:
        click.echo(
            f"This is a trial, so each video gets its newest {plan.comment_limit} comments."
            " A later run with more --hours fetches the rest.",
            err=True,
        )
    videos, left_out, stopped = (crawling.refresh if refresh else crawling.crawl)(to, plan)
    for why, ids in left_out.items():
        named = "" if why == "too long" else f": {' '.join(map(repr, ids))}"
        click.echo(f"{len(ids):,} {why}{named}")
    if videos is not None:
        if partial := int((videos.videos["comment_list"] == "partial").sum()):
            click.echo(f"{partial:,} with only part of their comments")
        finish(videos, no_extract or bool(stopped), jobs)
    if stopped:
        raise InputError(f"stopped: {stopped}. Nothing is lost; the same command resumes.")
    if videos is None:
        raise InputError("no video was kept; try other queries, more --hours or more --max-minutes")


COMMANDS = [fetch, crawl]
