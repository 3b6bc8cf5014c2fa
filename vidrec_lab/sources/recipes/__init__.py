"""Fetch a published data set by its recipe: which files to take, and how they become tables."""

import shutil
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from vidrec_lab.collection import Collection, store
from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.sources.assemble import create
from vidrec_lab.sources.download import only_one
from vidrec_lab.sources.microlens import read_microlens
from vidrec_lab.sources.movielens import read_movielens
from vidrec_lab.sources.recipes import clips, films, git, youtube
from vidrec_lab.sources.sfu import read_sfu
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import atomic_file
from vidrec_lab.support.paths import user_path

# Each takes the folders of its set's sources, in the order of recipes.toml.
READERS: dict[str, Callable[..., Draft]] = {
    "microlens": lambda comments, _: read_microlens(comments.parent),
    "movielens": read_movielens,
    "films": films.films,
    "channel-comments": youtube.channel_comments,
    "ucf-actions": clips.ucf_actions,
    "msrvtt-topics": clips.msrvtt_topics,
    "web-clips": clips.web_clips,
    "real-copies": clips.real_copies,
    "sfu-2007": read_sfu,
    "links-2016": youtube.links_2016,
    "links-2020": youtube.links_2020,
}


@dataclass(frozen=True)
class Recipe:
    holds: str
    terms: str
    megabytes: int
    sources: list[git.Source]
    crawled: str | None = None  # by default, the latest date in the data

    def __str__(self) -> str:
        return f"{self.holds} About {self.megabytes:,} MB.\n{self.terms}"


_LISTED = tomllib.loads(Path(__file__).with_name("recipes.toml").read_text(encoding="utf-8"))
RECIPES = {name: Recipe(**fields) for name, fields in _LISTED.items()}


def fetch_set(
    name: str,
    to: str | Path,
    *,
    mirror: str | None = None,
    overwrite: bool = False,
    say: Callable[[str], None] = print,
) -> Collection:
    """Download one of the `RECIPES` with git, and make a collection. It is the same every time.

    The options are those of `vidrec-lab fetch`. `say` receives the terms, and then each step.

    Example:
        videos = fetch_set("ucf-actions", "data/ucf-actions")
    """
    if name not in RECIPES:
        raise InputError(f"there is no set {name!r}; choose from {', '.join(RECIPES)}")
    recipe, to, host = RECIPES[name], user_path(to), git.host_of(mirror)
    store.check_destination(to, overwrite)
    say(f"{name}: {recipe}")
    with only_one(to):
        downloads = to / store.PRIVATE / f"fetching-{name}"
        room = 2 * recipe.megabytes  # Each file is on disk twice for a while.
        if not downloads.exists() and shutil.disk_usage(to).free < room * 10**6:
            raise InputError(f"there is too little room in {to}; the fetch needs {room:,} MB")
        folders = []
        for source in recipe.sources:
            say(f"Fetching {source['repository']} at {source['commit'][:12]}")
            folders.append(git.check_out(host, downloads, **source))
        draft, home = READERS[name](*folders), to / store.MEDIA / name
        media = {video: _keep(file, home, video) for video, file in draft.media.items()}
        pictures = {video: [_keep(own[0], home, video)] for video, own in draft.pictures.items()}
        draft = replace(draft, media=media, pictures=pictures)
        videos = create(draft, to, crawled=recipe.crawled, overwrite=overwrite)
        shutil.rmtree(downloads)  # It holds users' names and words.
    return videos


def _keep(file: Path, home: Path, video: str) -> Path:
    """Copy a file under its video's id, since its own name may give away the video's category."""
    with atomic_file(target := home / f"{video}{file.suffix}") as partial:
        shutil.copyfile(file, partial)
    return target
