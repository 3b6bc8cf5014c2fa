"""How precise a time is that a tool worked out from an age such as "3 weeks ago".

The unit need not be read from the words. It is the time from the comment to the download, divided
by the number in the words, and that holds in any language.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

DAY = 86_400
_WEEK, _MONTH, _YEAR = 7 * DAY, 30.44 * DAY, 365.25 * DAY
# YouTube's default language settles a file that is too short to show when it was downloaded.
_ENGLISH = {
    "s|sec|second": 1,
    "m|min|minute": 60,
    "h|hr|hour": 3600,
    "d|day": DAY,
    "w|wk|week": _WEEK,
    "mo|month": _MONTH,
    "y|yr|year": _YEAR,
}


@lru_cache(maxsize=4096)
def _read(age: str) -> tuple[int, tuple[float, ...]]:
    """The number in an age, and the seconds of each unit that it may count."""
    number = re.search(r"\d{1,4}", age)
    named = [unit for words, unit in _ENGLISH.items() if re.search(rf"[\d ]({words})s? ago", age)]
    return max(int(number[0]), 1) if number else 1, tuple(named[:1] or _ENGLISH.values())


def precision_of(age: str, time: float | None = None, downloaded: float | None = None) -> str:
    """The precision of a comment's time: "day", "month", or "year" if nothing shows a finer one.

    Args:
        age: The site's words, in any language.
        time: The time that the tool made of them, in seconds since 1970.
        downloaded: When the tool read them, in seconds since 1970.

    Example:
        >>> precision_of("vor 3 Wochen", time=0, downloaded=21 * DAY), precision_of("2d ago")
        ('month', 'day')
    """
    number, units = _read(age)
    unit = units[-1]
    if len(units) > 1 and time is not None and downloaded is not None and time < downloaded + DAY:
        unit = (downloaded - time) / number
    return "day" if unit < 4 * DAY else "month" if unit < 350 * DAY else "year"


def moment_of_download(ages: Iterable[tuple[str, float | None]]) -> float | None:
    """The moment from which these (age, time) pairs were counted back, for tools that omit it.

    It is the one that fits most of the ages. Of several that fit as well it is the latest, which
    gives the vaguest times.

    Example:
        >>> moment_of_download([("il y a 2 jours", 8 * DAY), ("il y a 5 jours", 5 * DAY)]) / DAY
        10.0
    """
    read = [(time, *_read(age)) for age, time in dict(ages).items() if time is not None]
    if not read:
        return None

    def fits(moment: float) -> int:
        # A download takes a while, and months and years differ in length.
        return sum(
            any(abs(moment - time - n * u) <= (3 if u >= _MONTH else 1) * DAY for u in units)
            for time, n, units in read
        )

    newest, number, units = max(read)
    return max((newest + number * unit for unit in units), key=lambda at: (fits(at), at))
