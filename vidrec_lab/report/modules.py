"""The user's own modules behind a result, so that a sweep notices when one changes."""

import site
import sys
import sysconfig
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from vidrec_lab.support.files import file_digest

_LOADED = time.time()
_NOT_THE_USERS = (
    sysconfig.get_path("stdlib"),
    sysconfig.get_path("platstdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
)


def imported() -> dict[str, str]:
    """A digest of each imported module that is neither installed nor the kit's, by its file.

    A file that was changed after the kit was loaded may not be what ran, so it gets no digest.
    """
    found = {}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(file, str) or file.startswith(_NOT_THE_USERS):
            continue
        path, theirs = Path(file), name.partition(".")[0] not in ("vidrec_lab", "__main__")
        if theirs and path.is_absolute() and path.is_file():
            depth = name.count(".") + 1 + (path.name == "__init__.py")
            ran = path.stat().st_mtime < _LOADED
            found["/".join(path.parts[-depth:])] = file_digest(path) if ran else ""
    return found


def unchanged(modules: Mapping[str, str], folders: Sequence[Path]) -> bool:
    """Whether an import from these folders would find each module as it was."""

    def current(file: str) -> str | None:
        places = (Path(folder, file) for folder in (*map(str, folders), *sys.path))
        return next((file_digest(path) for path in places if path.is_file()), None)

    return all(current(file) == digest for file, digest in modules.items())
