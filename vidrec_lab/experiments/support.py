"""Which notebooks a collection can support."""

from collections.abc import Callable

from vidrec_lab.algorithms import papers
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.judgments import HELD_OUT
from vidrec_lab.evaluation.judgments.kinds import offered
from vidrec_lab.recommenders.content import content_signals


def _dated_to_the_month(videos: Collection) -> bool:
    comments = videos.comments
    return bool((comments["time"].notna() & (comments["time_precision"] != "year")).any())


def _any_signal(videos: Collection) -> bool:
    return bool(content_signals(videos)) or videos.has("commenters")


def _showable(videos: Collection) -> bool:
    return any(videos.playable["path"]) or any(videos.pictures["path"]) or videos.has("text")


_CONTENT, _SIGNAL = "content (media, titles or vectors)", "content or users"
_USERS, _DATES = "commenters shared by videos", "comments dated to the month"
_JUDGMENTS, _LABELS = "judgments", "judgments other than held-out comments"
_LINKS, _SHOWABLE = "links or a signal to find neighbours by", "media, pictures or titles"
_HAS: dict[str, Callable[[Collection], bool]] = {
    "two videos": lambda videos: len(videos) > 1,
    "media": lambda videos: videos.has("cuboid"),
    "view counts": lambda videos: videos.has("views"),
    _CONTENT: lambda videos: bool(content_signals(videos)),
    _SIGNAL: _any_signal,
    _SHOWABLE: _showable,
    _USERS: lambda videos: videos.has("commenters"),
    _DATES: _dated_to_the_month,
    _JUDGMENTS: lambda videos: any(offered(videos)),
    _LABELS: lambda videos: any(offered(videos, barred=[HELD_OUT])),
    _LINKS: lambda videos: videos.has("links") or _any_signal(videos),
}
NEEDS: dict[str, tuple[str, ...]] = {
    "quickstart": ("two videos", _SIGNAL),
    "collection": (),
    "content_measures": ("media", _LABELS),
    "omega_sweep": (_CONTENT, _USERS, _JUDGMENTS),
    "k_sweep": (_USERS,),
    "method_comparison": (_CONTENT, _USERS, _JUDGMENTS),
    "silhouette": (_USERS,),
    "social_updates": (_USERS, _DATES),
    "efficiency": ("media",),
    "contextual_network": (_LINKS,),
    "long_tail": (_LINKS, "view counts"),
    "verdicts": (),
    "explore": ("two videos",),
    "rate": ("two videos", _SHOWABLE),
    "baselines": (_SIGNAL, _JUDGMENTS),
}
# A lower k lifts this need, so it stops no notebook before it starts.
DEFAULT_K = {"k_sweep": 20, "silhouette": papers.K, "social_updates": papers.K}


def lacks(notebook: str, videos: Collection) -> list[str]:
    """What the notebook needs and the collection does not have."""
    return [need for need in NEEDS.get(notebook, ()) if not _HAS[need](videos)]
