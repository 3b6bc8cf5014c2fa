"""Take named files of one commit out of a git repository. The commit's hash is their checksum."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import TypedDict

from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import atomic_folder

PUBLIC_HOST = "https://github.com"
# Files come as they were committed on every system, and a link cannot point at the user's own.
_SETTINGS = ("core.autocrlf=false", "core.eol=lf", "core.symlinks=false", "maintenance.auto=false")
# A repository that was deleted must not ask for a password, nor a file start another download.
_ENVIRONMENT = {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1", "LC_ALL": "C"}
_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # set within a git hook


class Source(TypedDict):
    repository: str  # OWNER/NAME
    commit: str  # all 40 digits
    paths: list[str]  # A path may have `*`; after a `!`, it is left out.


def check_out(host: str, parent: Path, repository: str, commit: str, paths: list[str]) -> Path:
    """A folder in `parent` with a source's files. One that an earlier run finished is kept."""
    target, url = parent / commit[:12], f"{host}/{repository}"
    if target.exists():
        return target
    patterns = [re.sub(r"^!?", r"\g<0>/", path) for path in paths]
    with atomic_folder(target) as folder:
        for step in (
            ["init", "--quiet", "--template="],
            ["remote", "add", "origin", url],
            ["sparse-checkout", "set", "--no-cone", *patterns],
            ["fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", commit],
            ["checkout", "--quiet", commit],
        ):
            if problem := _git(step, folder):
                raise InputError(
                    f"git cannot fetch {url} at {commit[:12]}: {problem}. Run the command again"
                    " to go on, or give another --mirror"
                )
        for path in paths:
            if not path.startswith("!") and not any(folder.glob(path)):
                raise InputError(f"{url} has no {path} at {commit[:12]}")
        for file in folder.glob(".git/objects/*/*"):
            file.chmod(0o600)  # Windows deletes no read-only file.
        shutil.rmtree(folder / ".git")
    return target


def host_of(mirror: str | None) -> str:
    """The address below which the repositories lie, once it is known that git can be asked."""
    host = mirror or PUBLIC_HOST
    if not re.match(r"(?i)(https?|file|ssh)://.", host):
        raise InputError(f"the mirror {host!r} is not an https://, ssh:// or file:// address")
    if not shutil.which("git"):
        raise InputError("fetch needs the program git; install it, and run the command again")
    return host.rstrip("/")


def _git(arguments: list[str], folder: Path) -> str:
    """Run git in a folder, and give its words if it fails."""
    inherited = {name: v for name, v in os.environ.items() if name not in _ANOTHER_REPOSITORY}
    done = subprocess.run(
        ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments],
        cwd=folder,
        env=inherited | _ENVIRONMENT,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    # A checkout that could not write a file says so, and may still end with status 0.
    errors = re.findall(r"(?m)^(?:remote: )?(?:fatal|error): (.*?)[. ]*$", done.stderr)
    if errors or done.returncode:
        return "; ".join(list(dict.fromkeys(errors))[:2]) or f"status {done.returncode}"
    return ""
