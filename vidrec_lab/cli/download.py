"""Verbs that make a collection from the internet."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from vidrec_lab.cli import options
from vidrec_lab.cli.data import finish, no_extract
from vidrec_lab.support.errors import InputError


def _list_sets(context: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        from vidrec_lab.sources.recipes import RECIPES

        table = context.make_formatter()
        table.write_dl([(name, str(recipe)) for name, recipe in RECIPES.items()])
        click.echo(table.getvalue(), nl=False)
        context.exit()


@click.command()
@click.argument("name", type=str.lower)
@click.option(
    "--list",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_sets,
    help="Show what each set holds, its size, its maker and its terms.",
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
