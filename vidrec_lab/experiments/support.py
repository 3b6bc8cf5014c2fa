"""Which notebooks a collection can support."""

from collections.abc import Callable

from vidrec_lab.algorithms import papers
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.judgments import HELD_OUT, offered
from vidrec_lab.recommenders.content import content_signals

_CONTENT, _SIGNAL = "content (media, titles or vectors)", "content or users"
_USERS, _DATES = "commenters shared by videos", "comments dated to the month"
_JUDGMENTS, _LABELS = "judgments", "judgments other than held-out comments"
_LINKS, _SHOWABLE = "links or a signal to find neighbours by", "media, pictures or titles"
_HAS: dict[str, Callable[[Collection], object]] = {
    "two videos": lambda videos: len(videos) > 1,
    "media": lambda videos: videos.has("cuboid"),
    "view counts": lambda videos: videos.has("views"),
    _CONTENT: content_signals,
    _USERS: lambda videos: videos.has("commenters"),
    _SIGNAL: lambda videos: content_signals(videos) or videos.has("commenters"),
    _LINKS: lambda videos: videos.has("links") or _HAS[_SIGNAL](videos),
    _SHOWABLE: lambda one: any([*one.playable["path"], *one.pictures["path"], one.has("text")]),
    _DATES: lambda one: (one.comments.dropna(subset="time")["time_precision"] != "year").any(),
    _JUDGMENTS: lambda videos: any(offered(videos)),
    _LABELS: lambda videos: any(offered(videos, barred=[HELD_OUT])),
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
