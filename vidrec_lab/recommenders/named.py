"""Methods by the names that the papers and the command line use."""

import dataclasses
import warnings
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

import vidrec_lab as vl
from vidrec_lab.recommenders import cornac, own
from vidrec_lab.recommenders.base import ALIASES, Recommender
from vidrec_lab.support.errors import DataWarning, InputError

Settings = dict[str, Any]
# One command line can pass these to any method; those that have no use for one say so.
_COMMON = ("omega", "k", "content")


class _Builder:
    """Hands each setting to the parts of a method that have a field of its name."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.accepted: set[str] = set()

    def __call__(self, part: Any, defaults: Settings | None = None, /, **fixed: Any) -> Any:
        names = {ALIASES.get(f.name, f.name): f.name for f in dataclasses.fields(part)}
        free = {setting: field for setting, field in names.items() if field not in fixed}
        self.accepted |= set(free)
        given = {
            field: self.settings[name] for name, field in free.items() if name in self.settings
        }
        return part(**(defaults or {}) | given, **fixed)


def _fused(make: _Builder, social: Recommender) -> Any:
    return make(vl.Fusion, content=make(vl.Content), social=social)


METHODS: dict[str, Callable[[_Builder], Recommender]] = {
    "CR": lambda make: make(vl.Content),
    "CR-DTW": lambda make: make(vl.Content, measure="dtw", threshold=None),
    "CR-ERP": lambda make: make(vl.Content, measure="erp", threshold=None),
    "SR": lambda make: make(vl.Social),
    "SR-SAR": lambda make: make(vl.SAR),
    "CSF": lambda make: _fused(make, make(vl.Social)),
    "CSF-SAR": lambda make: _fused(make, make(vl.SAR, hashed=False)),
    "CSF-SAR-H": lambda make: _fused(make, make(vl.SAR, hashed=True)),
    "AFFRF": lambda make: make(vl.AFFRF),
    "CSF+": lambda make: make(vl.CSFPlus),
    "relevant": lambda make: make(vl.Relevant),
    "exploratory": lambda make: make(vl.Exploratory),
    "random": lambda make: make(vl.Random),
    "popularity": lambda make: make(vl.Popularity),
    "TF-IDF": lambda make: vl.Content(signal="text"),
    "item-kNN": lambda make: make(vl.ItemKNN),
    "RP3beta": lambda make: make(vl.RP3beta),
    "EASE": lambda make: make(vl.EASE),
    "ALS": lambda make: make(vl.ALS),
    "window": lambda make: make(vl.Window),
    "window-walk": lambda make: make(vl.Window, {"width": 10, "walk": 0.8}),
    "SASRec": lambda make: make(cornac.SASRec),
    "GRU4Rec": lambda make: make(cornac.GRU4Rec),
    "BPR": lambda make: make(cornac.BPR),
    "VBPR": lambda make: make(cornac.VBPR),
    "hybrid": lambda make: make(vl.Hybrid, content=make(vl.Content), social=make(vl.ItemKNN)),
    "frame-hash": lambda make: make(vl.FrameHash),
}


def wrong_setting(error: ValidationError, name: str) -> InputError:
    """One line on the first wrong setting, or on `name` if no one setting is to blame."""
    wrong = error.errors()[0]
    field = str(wrong["loc"][0]) if wrong["loc"] else ""
    where = f"{ALIASES.get(field, field)}={wrong['input']}" if field else name
    # A setting that takes several types has a complaint for each.
    reasons = (one["msg"] for one in error.errors() if one["loc"][:1] == wrong["loc"][:1])
    return InputError(f"{where}: {'; or '.join(reasons)}")


def method(name: str, /, **settings: Any) -> Recommender:
    """A method by its name, or a user's own as `module:Name`.

    Settings may be text, as on the command line. An unknown setting is refused.

    >>> method("CSF", omega="0.5", content="text").omega
    0.5
    """
    known = {known.casefold(): known for known in METHODS}
    if ":" not in name and name.casefold() not in known:
        offered = ", ".join(METHODS)
        raise InputError(f"unknown method {name!r}; choose from {offered}, or give module:Name")
    name = known.get(name.casefold(), name)
    builder = _Builder(settings)
    try:
        if name in METHODS:
            built = METHODS[name](builder)
        else:
            built, builder.accepted = own.build(name, settings)
        if "index" in settings and "index" not in builder.accepted:
            built = builder(vl.Indexed, method=built)
    except ValidationError as error:
        raise wrong_setting(error, name) from error
    for setting in sorted(set(settings) - builder.accepted):
        if setting not in _COMMON:
            offered = ", ".join(sorted(builder.accepted)) or "none"
            raise InputError(f"{name} has no setting {setting!r}; its settings: {offered}")
        warnings.warn(f"{name} makes no use of {setting}", DataWarning, stacklevel=2)
    return built
