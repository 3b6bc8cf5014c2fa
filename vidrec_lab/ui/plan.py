"""A study's plan: its lists, scale and raters, how long it takes, and how it is remembered."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field

import pandas as pd

from vidrec_lab.collection import Collection, ratings
from vidrec_lab.collection.media.preview import clip_files
from vidrec_lab.recommenders.runs import COLUMNS, Run
from vidrec_lab.support.cache import digest

# The kit's guesses at a rater's pace, in seconds.
DECIDING, READING, LONGEST_WATCH = 5, 4, 30
_OF_A_RUN = ("methods", "queries", "top", "data", "fingerprint")


@dataclass(frozen=True)
class Settings:
    """How a study asks. `raters` split its pairs, of which all of them get the share `overlap`."""

    scale: str = "five"
    raters: tuple[str, ...] = ()
    overlap: float = 0.2


@dataclass(frozen=True)
class Plan:
    """What a study asks about.

    `shown` holds the `digests` of its videos. `first_shown` holds those of every video that an
    earlier study asked about, for answers files that do not say what their rater saw.
    """

    lists: Run
    settings: Settings
    shown: dict[str, list[str]]
    first_shown: dict[str, list[str]] = field(default_factory=dict)


def digests(videos: Collection, ids: Iterable[str]) -> dict[str, list[str]]:
    """What a rater sees of each video: digests of its file, its picture, or else its words."""
    return {
        video: [file, picture, digest(text) if text and not (file or picture) else ""]
        for video, file, picture, text in videos.contents.loc[list(ids)].itertuples()
    }


def replaced(shown: Iterable[tuple[str, Sequence[str]]], videos: Collection) -> list[str]:
    """Of these pairs of an id and its digests, the ids that are gone or now show something else."""
    shown = list(shown)
    now = digests(videos, videos.ids.intersection([video for video, _ in shown]))
    return [
        video
        for video, before in shown
        if video not in now
        or any(old and new and old != new for old, new in zip(before, now[video], strict=False))
    ]


def remember(videos: Collection, plan: Plan) -> None:
    """Keep the plan beside the answers, in place of the last one."""
    if videos.folder is not None:
        last = recall(videos)
        kept = {name: getattr(plan.lists, name) for name in _OF_A_RUN} | {
            "table": plan.lists.table[COLUMNS].to_dict("list"),
            "settings": asdict(plan.settings),
            "shown": plan.shown,
            "first_shown": last.shown | last.first_shown if last else {},
        }
        ratings.remember_plan(videos.folder, json.dumps(kept))


def recall(videos: Collection) -> Plan | None:
    """The plan of the study that was last exported or rated in, if there was one."""
    if videos.folder is None or (text := ratings.remembered_plan(videos.folder)) is None:
        return None
    kept = json.loads(text)
    lists = Run(pd.DataFrame(kept["table"]), **{name: kept[name] for name in _OF_A_RUN})
    settings = Settings(**kept["settings"] | {"raters": tuple(kept["settings"]["raters"])})
    return Plan(lists, settings, kept["shown"], kept.get("first_shown", {}))


def hours(videos: Collection, pairs: pd.DataFrame) -> float:
    """How long one rater may need for these rows of `pooling.assignments`.

    They take in each candidate, and each source once for every depth at which it comes up.
    """
    seen = [*pairs["video"], *pairs.drop_duplicates(["query", "depth"])["query"]]
    lengths = videos.videos["duration"].iloc[videos.rows(seen)].fillna(LONGEST_WATCH)
    playable = [video in clip_files(videos) for video in seen]
    looking = lengths.clip(READING, LONGEST_WATCH).where(playable, READING).sum()
    return float(looking + DECIDING * len(pairs)) / 3600


def in_words(time: float) -> str:
    """A guess at a number of hours, no more exact than it deserves.

    >>> in_words(0.002), in_words(0.51), in_words(3.26)
    ('about a minute', 'about 31 minutes', 'about 3.3 hours')
    """
    if time >= 1.5:
        return f"about {time:.1f} hours"
    return f"about {minutes} minutes" if (minutes := round(60 * time)) > 1 else "about a minute"
