"""A user's own method, named as `module:Name`."""

import ast
import inspect
from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from vidrec_lab.recommenders.base import Recommender
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.stages import find


def _typed(parameter: inspect.Parameter, name: str, value: Any) -> Any:
    """A setting from the command line is text. Its annotation or its default gives its type."""
    if not isinstance(value, str):
        return value
    wanted = parameter.annotation
    if wanted is parameter.empty:
        like = {str: str, bool: bool, int: int | float, float: int | float}
        wanted = like.get(type(parameter.default), Any)
    try:
        literal = value if wanted is str else ast.literal_eval(value)
    except (ValueError, SyntaxError):
        literal = value
    try:
        lenient = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True)
        return TypeAdapter(wanted, config=lenient).validate_python(literal)
    except ValidationError as error:
        raise InputError(f"{name}={value}: {error.errors()[0]['msg']}") from error


def build(name: str, settings: Mapping[str, Any]) -> tuple[Recommender, set[str]]:
    """The method with those of the settings that it takes, and the names of all that it takes."""
    found, accepted = find(name), set[str]()
    if callable(found) and (isinstance(found, type) or not isinstance(found, Recommender)):
        signature = inspect.signature(found, eval_str=True)
        parameters = dict(signature.parameters)
        for rest in [one for one in parameters.values() if one.kind == one.VAR_KEYWORD]:
            parameters = dict.fromkeys(settings, parameters.pop(rest.name)) | parameters
        accepted = set(parameters)
        given = {k: _typed(parameters[k], k, v) for k, v in settings.items() if k in accepted}
        try:
            signature.bind(**given)
        except TypeError as error:
            raise InputError(f"{name}: {error}") from error
        found = found(**given)
    if not isinstance(found, Recommender):
        raise InputError(f"{name} is not a method: it has no fit(videos)")
    return found, accepted
