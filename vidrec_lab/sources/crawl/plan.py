"""What to crawl."""

import re
from dataclasses import dataclass

from vidrec_lab.support.errors import InputError

# The queries of Zhou et al., Table 2.
PAPER_QUERIES = ("youtube", "mariah carey", "miley cyrus", "american idol", "wwe")
_MOST = 1_000_000  # for any setting
SEARCH = "ytsearchall:"


@dataclass(frozen=True)
class Plan:
    """The defaults follow Zhou et al. 5.1. Without `targets`, it takes their five queries."""

    targets: tuple[str, ...] = ()  # search words, or URLs of videos, playlists and channels
    hours: float = 200.0
    max_minutes: float = 10.0
    sources: int = 2  # the first videos of each target, which the user study asks about
    mix: int = 0  # links to take from each video's Mix, and to follow
    max_comments: int = _MOST  # of one video, the newest
    pause: float = 12.0  # seconds from one video to the next: guests get about 300 an hour

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name != "targets" and not 0 <= value <= _MOST:
                raise InputError(f"--{name.replace('_', '-')} must be from 0 to {_MOST:,}")
        if not all(target.strip() for target in self.targets):
            raise InputError("a query is empty")

    @property
    def urls(self) -> list[str]:
        """Each target as yt-dlp takes it. A search asks for all, since long clips are dropped."""
        return list(dict.fromkeys(map(_url, self.targets or PAPER_QUERIES)))


def _url(target: str) -> str:
    target = target.strip()
    if re.match(r"(?i)((www|m)\.)?(youtube\.com|youtu\.be)/", target):
        return f"https://{target}"
    return target if re.match(r"(?i)https?://", target) else f"{SEARCH}{target}"
