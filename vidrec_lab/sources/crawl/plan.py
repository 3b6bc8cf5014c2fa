"""What to crawl."""

import re
from dataclasses import dataclass

from vidrec_lab.support.errors import InputError

# The queries of Zhou et al., Table 2.
PAPER_QUERIES = ("youtube", "mariah carey", "miley cyrus", "american idol", "wwe")
MAX_COMMENTS = 1_000_000
# Comments come 20 to a request, so all those of one popular video take hours.
TRIAL_HOURS, TRIAL_COMMENTS = 1, 100
SEARCH = "ytsearchall:"
_RANGES = {
    "hours": (0, 10_000),
    "max_minutes": (0, 600),
    "sources": (0, 1_000),
    "mix": (0, 100),
    "max_comments": (1, MAX_COMMENTS),
    "pause": (0, 3_600),
}


@dataclass(frozen=True)
class Plan:
    """The defaults follow Zhou et al. 5.1. Without `targets`, it takes their five queries."""

    targets: tuple[str, ...] = ()  # search words, or URLs of videos, playlists and channels
    hours: float = 200.0
    max_minutes: float = 10.0
    sources: int = 2  # the first videos of each target, which the user study asks about
    mix: int = 0  # links to take from each video's Mix, and to follow
    max_comments: int | None = None  # by default all, but few in a trial
    pause: float = 12.0  # seconds from one video to the next: guests get about 300 an hour

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise InputError(f"--{name.replace('_', '-')} must be from {low} to {high:,}")
        if not all(target.strip() for target in self.targets):
            raise InputError("a query is empty")

    @property
    def is_trial(self) -> bool:
        """Whether the budget is so small that the crawl should take minutes."""
        return self.max_comments is None and self.hours <= TRIAL_HOURS

    @property
    def comment_limit(self) -> int:
        """The most comments that are taken from one video."""
        return self.max_comments or (TRIAL_COMMENTS if self.is_trial else MAX_COMMENTS)

    @property
    def urls(self) -> list[str]:
        """Each target as yt-dlp takes it. A search asks for all, since long clips are dropped."""
        return list(dict.fromkeys(map(_url, self.targets or PAPER_QUERIES)))


def _url(target: str) -> str:
    target = target.strip()
    if re.match(r"(?i)((www|m)\.)?(youtube\.com|youtu\.be)/", target):
        return f"https://{target}"
    return target if re.match(r"(?i)https?://", target) else f"{SEARCH}{target}"
