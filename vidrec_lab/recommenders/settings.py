"""A method's settings as plain values, so that they can travel as the columns of a table."""

import dataclasses
from collections.abc import Iterator
from numbers import Number
from typing import Any

from vidrec_lab.recommenders.base import Recommender
from vidrec_lab.support.stages import name_of

# The command line and the tables call these two fields by another name.
ALIASES = {"signal": "content", "rule": "fusion"}
_TAKEN = (
    *("method", "query", "metric", "cutoff", "value", "weight", "judgments", "judged"),
    *("mean", "low", "high", "queries", "difference", "p", "baseline"),
)


def _fields(method: object) -> Iterator[tuple[str, Any]]:
    if dataclasses.is_dataclass(method):
        return ((field.name, getattr(method, field.name)) for field in dataclasses.fields(method))
    return iter(getattr(method, "__dict__", {}).items())


def settings_of(method: object) -> dict[str, Any]:
    """The numbers and names that a method and its parts are set to.

    A function goes by its name. Where two parts have a setting of one name, the second is called
    `part.name`.

    >>> import vidrec_lab as vl
    >>> settings_of(vl.Fusion(vl.Random(seed=1), vl.Random(seed=2), omega=0.5))
    {'omega': 0.5, 'fusion': 'weighted', 'seed': 1, 'social.seed': 2}
    """
    found: dict[str, Any] = {}
    parts = {}
    for name, value in _fields(method):
        column = f"set_{name}" if name in _TAKEN else ALIASES.get(name, name)
        if name.startswith("_") or name.endswith("_"):
            continue
        if isinstance(value, Recommender) and not isinstance(value, type):
            parts[name] = value
        elif isinstance(value, str | Number):
            found[column] = value
        elif callable(value):
            found[column] = name_of(value)
    for part, value in parts.items():
        for name, setting in settings_of(value).items():
            found[f"{part}.{name}" if name in found else name] = setting
    return found
