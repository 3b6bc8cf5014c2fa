"""Made-up repositories in a folder that `fetch --mirror` can read."""

import subprocess

from builders import fill

from vidrec_lab.sources.recipes import RECIPES


def git(folder, *arguments):
    who = ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    command = ["git", *who, *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def publish(root, monkeypatch, name, *trees):
    """Give each source of a recipe these {path: content}, and return the mirror's address."""
    sources = []
    for source, files in zip(RECIPES[name]["sources"], trees, strict=True):
        (home := root / source["repository"]).mkdir(parents=True, exist_ok=True)
        git(home, "init")
        git(home, "config", "uploadpack.allowFilter", "true")
        git(home, "rm", "-r", "--ignore-unmatch", ".")
        git(fill(home, files), "add", "--all", "--force")
        git(home, "commit", "--message", "Add files")
        sources.append(source | {"commit": git(home, "rev-parse", "HEAD").strip()})
    monkeypatch.setitem(RECIPES[name], "sources", sources)
    return root.as_uri()
