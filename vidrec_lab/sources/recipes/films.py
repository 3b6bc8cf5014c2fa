"""From the downloaded files to tables, for `films`: MovieLens, posters, and people's judgments."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

import pandas as pd

from vidrec_lab.algorithms.metrics import BEST, WORST
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.sources.movielens import read_movielens

_ARTICLE = "the|an?|les?|la|l'|el|il|der|die|das"
# Much judged films whose title in MovieLens is another one. These matches are model-labelled.
_RENAMED = {
    "avengers: infinity war": "Avengers: Infinity War - Part I",
    "guardians of the galaxy vol. 2": "Guardians of the Galaxy 2",
    "mission: impossible 2": "Mission: Impossible II",
    "star wars": "Star Wars: Episode IV - A New Hope",
    "star wars: the force awakens": "Star Wars: Episode VII - The Force Awakens",
    "the empire strikes back": "Star Wars: Episode V - The Empire Strikes Back",
}


def _plain(title: str) -> str:
    """A title's letters and digits, without the article that MovieLens moves to its end."""
    title = unicodedata.normalize("NFKD", title.casefold().strip()).replace("&", "and")
    return re.sub(rf"^(a\.k\.a\. )?(({_ARTICLE}) |l')?|, ({_ARTICLE})$|[^a-z0-9]", "", title)


def match_films(titles: pd.Series, wanted: set[tuple[str, int]]) -> dict[tuple[str, int], str]:
    """The id of each wanted (title, year) that fits just one of MovieLens's `titles`, by id.

    MovieLens gives a film's other titles in brackets, and sometimes the year before or after.

    Example:
        >>> titles = pd.Series({"47": "Seven (a.k.a. Se7en) (1995)", "9": "Piano, The (1993)"})
        >>> match_films(titles, {("se7en", 1995), ("the piano", 1994), ("the piano", 2010)})
        {('se7en', 1995): '47', ('the piano', 1994): '9'}
    """
    known = defaultdict(set)
    for film, title in titles.items():
        if dated := re.fullmatch(r"(.*)\((\d{4})\)", title):
            for name in filter(None, map(_plain, [dated[1], *re.split(r"[()]", dated[1])])):
                known[name, int(dated[2])].add(str(film))
    found = {}
    for title, year in sorted(wanted):
        name = _plain(_RENAMED.get(title, title))
        if len(fitting := known[name, year] or known[name, year - 1] | known[name, year + 1]) == 1:
            (found[title, year],) = fitting
    return found


def films(movielens: Path, posters: Path, judgments: Path) -> Draft:
    """The films that have a poster. Their genres are tags here, so that only people judge."""
    whole = read_movielens(movielens)
    pictures = {file.stem: [file] for file in posters.glob("posters/*.jpg")}
    videos = whole.videos[whole.videos["video_id"].isin(pictures)]
    ids = videos["video_id"]
    rated = pd.read_csv(judgments / "ratings.tsv", sep="\t", na_filter=False)
    sides = [pd.MultiIndex.from_frame(rated[[f"title_{n}", f"year_{n}"]]) for n in (1, 2)]
    named = {*sides[0], *sides[1]}
    found = match_films(whole.videos.set_index("video_id")["title"], named)
    judged = pd.DataFrame({"query": sides[0].map(found.get), "video": sides[1].map(found.get)})
    judged = judged.assign(kind="ratings", grade=rated["rating"].map({"OK": BEST, "NOT_OK": WORST}))
    judged = judged[judged["query"].isin(ids) & judged["video"].isin(ids)]
    warn(
        f"{len(found):,} of the {len(named):,} judged films match one of MovieLens by title and"
        f" year; in {len(judged):,} of the {len(rated):,} pairs, both do and have a poster"
    )
    return Draft(
        videos.rename(columns={"category": "tags"}),
        whole.comments[whole.comments["video_id"].isin(ids)],
        judged=judged,
        pictures={film: pictures[film] for film in ids},
    )
