"""Fetch a published set. recipes.toml names its files, and readers.py makes tables of them.

git takes those files out of one commit, whose hash is their checksum.
"""

import os
import re
import shutil
import subprocess
import tomllib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from vidrec_lab.collection import Collection, store
from vidrec_lab.sources.assemble import create
from vidrec_lab.sources.download import only_one
from vidrec_lab.sources.recipes import readers
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import atomic_file, atomic_folder

RECIPES = tomllib.loads(Path(__file__).with_name("recipes.toml").read_text(encoding="utf-8"))
PUBLIC_HOST = "https://github.com"
# Files come as they were committed on every system, and a link cannot point at the user's own.
_SETTINGS = ("core.autocrlf=false", "core.eol=lf", "core.symlinks=false", "maintenance.auto=false")
# A repository that was deleted must not ask for a password, nor a file start another download.
_ENVIRONMENT = {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1", "LC_ALL": "C"}
_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # set within a git hook


def about(name: str) -> str:
    return "{}: {holds} About {megabytes:,} MB.\n{terms}".format(name, **RECIPES[name])


def fetch_set(
    name: str, to: Path, mirror: str | None, overwrite: bool, say: Callable[[str], None]
) -> Collection:
    """Do `vidrec-lab fetch` for one of the `RECIPES`. `say` receives the terms and each step."""
    if name not in RECIPES:
        raise InputError(f"there is no set {name!r}; choose from {', '.join(RECIPES)}")
    recipe, host = RECIPES[name], mirror or PUBLIC_HOST
    if not re.match(r"(?i)(https?|file|ssh)://.", host):
        raise InputError(f"the mirror {host!r} is not an https://, ssh:// or file:// address")
    if not shutil.which("git"):
        raise InputError("fetch needs the program git; install it, and run the command again")
    store.check_destination(to, overwrite)
    say(about(name))
    with only_one(to):
        downloads, folders = to / store.PRIVATE / f"fetching-{name}", []
        room = 2 * recipe["megabytes"]  # Each file is on disk twice for a while.
        if not downloads.exists() and shutil.disk_usage(to).free < room * 10**6:
            raise InputError(f"there is too little room in {to}; the fetch needs {room:,} MB")
        for source in recipe["sources"]:
            folders.append(downloads / source["commit"][:12])
            if not folders[-1].exists():  # An earlier run may have finished it.
                url = f"{host.rstrip('/')}/{source['repository']}"
                say(f"Fetching {source['repository']}")
                _check_out(url, source["commit"], source["paths"], folders[-1])
        draft, home = getattr(readers, name.replace("-", "_"))(*folders), to / store.MEDIA / name
        media = {video: _keep(file, home, video) for video, file in draft.media.items()}
        pictures = {video: [_keep(own[0], home, video)] for video, own in draft.pictures.items()}
        draft = replace(draft, media=media, pictures=pictures)
        videos = create(draft, to, crawled=recipe.get("crawled"), overwrite=overwrite)
        shutil.rmtree(downloads)  # It holds users' names and words.
    return videos


def _keep(file: Path, home: Path, video: str) -> Path:
    """Copy a file under its video's id, since its own name may give away the video's category."""
    with atomic_file(target := home / f"{video}{file.suffix}") as partial:
        shutil.copyfile(file, partial)
    return target


def _check_out(url: str, commit: str, paths: list[str], target: Path) -> None:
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
                advice = "Run the command again to go on, or give another --mirror"
                raise InputError(f"git cannot fetch {url} at {commit[:12]}: {problem}. {advice}")
        for path in paths:
            if not path.startswith("!") and not any(folder.glob(path)):
                raise InputError(f"{url} has no {path} at {commit[:12]}")
        for file in folder.glob(".git/objects/*/*"):
            file.chmod(0o600)  # Windows deletes no read-only file.
        shutil.rmtree(folder / ".git")


def _git(arguments: list[str], folder: Path) -> str:
    """Run git in a folder, and give its words if it fails."""
    command = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
    kept = {name: v for name, v in os.environ.items() if name not in _ANOTHER_REPOSITORY}
    done = subprocess.run(command, cwd=folder, env=kept | _ENVIRONMENT, capture_output=True)
    # A checkout that could not write a file says so, and may still end with status 0.
    said = done.stderr.decode(errors="replace")
    errors = dict.fromkeys(re.findall(r"(?m)^(?:remote: )?(?:fatal|error): (.*?)[. ]*$", said))
    return "; ".join(list(errors)[:2]) or (f"status {done.returncode}" if done.returncode else "")
