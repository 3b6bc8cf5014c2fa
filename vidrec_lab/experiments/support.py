"""Which notebooks a collection can support."""

from collections.abc import Callable

import numpy as np

from vidrec_lab.collection import Collection
from vidrec_lab.judgments import HELD_OUT, available_kinds


def _shared_users(videos: Collection) -> bool:
    return bool((np.bincount(videos.incidence.indices, minlength=1) > 1).any())


def _dated(videos: Collection) -> bool:
    comments = videos.comments
    return bool((comments["time"].notna() & (comments["time_precision"] != "year")).any())


def _content(videos: Collection) -> bool:
    return len(videos.playable) > 1 or any(videos.texts) or not videos.features.empty


_CONTENT, _MEDIA = "content (media, titles or features)", "media for most videos"
_USERS, _DATES = "users shared by videos", "comments dated to the month"
_JUDGMENTS, _LABELS = "judgments", "judgments other than held-out comments"
_SIGNAL = "content or users"
_LINKS = "links or a signal to find neighbours by"
_HAS: dict[str, Callable[[Collection], bool]] = {
    "two videos": lambda videos: len(videos) > 1,
    _CONTENT: _content,
    _SIGNAL: lambda videos: _content(videos) or videos.incidence.nnz > 0,
    "media or titles": lambda videos: any(videos.playable["path"]) or any(videos.texts),
    _MEDIA: lambda videos: 2 * len(videos.playable) > len(videos),
    "any media": lambda videos: len(videos.playable) > 0,
    _USERS: _shared_users,
    _DATES: _dated,
    _JUDGMENTS: lambda videos: bool(available_kinds(videos)),
    _LABELS: lambda videos: bool(set(available_kinds(videos)) - {HELD_OUT}),
    _LINKS: lambda videos: len(videos.links) > 0 or _content(videos) or _shared_users(videos),
    "view counts": lambda videos: bool(videos.videos["views"].notna().any()),
}
NEEDS: dict[str, tuple[str, ...]] = {
    "quickstart": ("two videos", _SIGNAL),
    "collection": (),
    "content_measures": (_MEDIA, _LABELS),
    "omega_sweep": (_CONTENT, _USERS, _JUDGMENTS),
    "k_sweep": (_USERS,),
    "method_comparison": (_JUDGMENTS,),
    "silhouette": (_USERS,),
    "social_updates": (_USERS, _DATES),
    "efficiency": ("any media",),
    "contextual_network": (_LINKS,),
    "long_tail": (_LINKS, "view counts"),
    "verdicts": (),
    "explore": ("two videos",),
    "rate": ("two videos", "media or titles"),
}


# A lower k lifts this need, so it stops no notebook before it starts.
DEFAULT_K = {"k_sweep": 20, "silhouette": 60, "social_updates": 60}


def lacks(notebook: str, videos: Collection) -> list[str]:
    """What the notebook needs and the collection does not have."""
    return [need for need in NEEDS.get(notebook, ()) if not _HAS[need](videos)]
