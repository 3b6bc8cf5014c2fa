"""The commit at which the rules were fixed, and whether a rule has changed since."""

import hashlib
import inspect
import json
from dataclasses import fields
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from vidrec_lab.evaluation.claims.rules import Claim

REGISTER = Path(__file__).with_name("registered.json")


def _names(code: CodeType) -> list[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for names in inner for name in names)]


def _texts(value: Any, seen: set[Any]) -> set[str]:
    """The source of each function and class of this package that a rule uses, and its constants."""
    if isinstance(value, partial):
        return _texts((value.func, value.args, value.keywords), seen)
    if isinstance(value, dict):
        return _texts(list(value.items()), seen)
    if isinstance(value, tuple | list | set | frozenset):
        return {text for item in value for text in _texts(item, seen)}
    if not isinstance(value, FunctionType | type):
        return {repr(value)} if isinstance(value, str | int | float) else set()
    if value in seen or not value.__module__.startswith("vidrec_lab.evaluation.claims"):
        return set()
    seen.add(value)
    texts = {"".join(inspect.getsource(value).split())}
    if isinstance(value, FunctionType):
        for name in _names(value.__code__):
            texts |= {f"{name}={text}" for text in _texts(value.__globals__.get(name), seen)}
        texts |= _texts(value.__defaults__, seen)
    return texts


def rule_digest(claim: Claim) -> str:
    """A digest of all that a claim declares, and of the code in this package that decides it."""
    texts = _texts([getattr(claim, field.name) for field in fields(claim)], set())
    return hashlib.sha256("\n".join(sorted(texts)).encode()).hexdigest()[:12]


@cache
def _register() -> dict[str, Any]:
    return dict(json.loads(REGISTER.read_text(encoding="utf-8")))


def registration(claim: Claim) -> tuple[str, bool]:
    """The commit at which the rules were fixed, and whether this rule is new or changed since."""
    return _register()["commit"], _register()["rules"].get(claim.id) != rule_digest(claim)
