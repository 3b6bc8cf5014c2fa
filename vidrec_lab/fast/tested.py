"""The one rule by which a fast form runs in place of a function of `algorithms/`.

Each fast form names the function that it was tested against, with a digest of that function's
code. After you change both, `tests/content/test_readable_forms.py` names the new digest.
"""

import ast
import hashlib
import re
import sys
import warnings
from functools import cache

from vidrec_lab.support.errors import InputError
from vidrec_lab.support.provenance import source_of

_ALGORITHMS = "vidrec_lab.algorithms"


def stands_in(stage: object, tested: str) -> bool:
    """Whether a fast form may run in place of the function `stage`.

    Args:
        stage: The function whose results are wanted: the kit's own, or a user's.
        tested: What the fast form was tested against: a function's path below `algorithms`, an
            at sign, and the digest of its code. That code is its whole file, and the files of
            the papers which that imports. Comments and docstrings play no part.

    Returns:
        True only if `stage` is that function, and none of that code was edited or replaced.
    """
    path, _, digest = tested.partition("@")
    module, _, name = f"{_ALGORITHMS}.{path}".rpartition(".")
    if stage is not getattr(sys.modules.get(module), name, None):
        return False
    if not (unchanged := digest_of(module) == digest):
        message = f"the code behind {name} was edited, so it runs in place of its fast form"
        warnings.warn(message, stacklevel=1)
    return unchanged


def version_of(tested: str, version: int) -> int | str:
    """The name under which results of that code are stored: `version`, unless it was edited."""
    path, _, digest = tested.partition("@")
    module = f"{_ALGORITHMS}.{path}".rpartition(".")[0]
    if (now := digest_of(module)) is None:
        raise InputError(f"{module} was changed after the import; save it and restart Python")
    return version if now == digest else now


@cache
def _code_and_imports(text: str) -> tuple[str, list[str]]:
    tree, imported = ast.parse(text), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
        elif isinstance(node, ast.ImportFrom):
            imported += [str(node.module), *(f"{node.module}.{one.name}" for one in node.names)]
    of_papers = re.compile(rf"{_ALGORITHMS}\.(zhou|wu)\.\w+")
    return ast.unparse(tree), list(filter(of_papers.fullmatch, imported))


def digest_of(module: str) -> str | None:
    """A digest of the code of a module of `algorithms/`, or None if that code is unknown."""
    whole, modules = hashlib.sha256(), [module]
    for one in modules:
        if (text := source_of(one)) is None:
            return None
        code, imported = _code_and_imports(text)
        whole.update(code.encode())
        modules += [other for other in dict.fromkeys(imported) if other not in modules]
    return whole.hexdigest()[:12]
