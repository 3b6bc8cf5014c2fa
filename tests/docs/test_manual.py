"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import vidrec_lab

import vidrec_lab as vl

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("results/*.md")]


def follow(page):
    """Do what each block of code on a page says, in order."""
    names = {}
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    for language, file, code in re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", text, re.M | re.S):
        if file:
            Path(file).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, names)
        else:
            for line in code.splitlines():
                result = vidrec_lab(*shlex.split(line)[1:])
                assert result.exit_code == 0, f"{line}\n{result.output}"
    return names


def viewers(seed):
    """80 videos in four topics, and users who mostly keep to one."""
    rng = np.random.default_rng(seed)
    topics = np.array(["bread", "guitar", "football", "physics"])[np.arange(80) % 4]
    titles = [f"{topic} lesson {number + 100 * seed}" for number, topic in enumerate(topics)]
    visits = [
        (user, video, 1_600_000_000 + rng.integers(10**7))
        for user in range(150)
        for video in {*(rng.integers(20, size=6) * 4 + user % 4), rng.integers(80)}
    ]
    return titles, topics, pd.DataFrame(visits, columns=["user", "video", "time"])


@pytest.mark.slow
@pytest.mark.torch
def test_the_tutorial_ends_in_a_figure_and_a_table(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    for folder in "my-videos", "ml-latest-small":
        Path(folder).mkdir()
    titles, topics, visits = viewers(0)
    ids = np.array([f"v{at}" for at in range(80)])
    videos = {"video_id": ids, "title": titles, "category": topics}
    pd.DataFrame(videos).to_csv("my-videos/videos.csv", index=False)
    comments = {"video_id": ids[visits["video"]], "user_id": visits["user"], "time": visits["time"]}
    pd.DataFrame(comments).to_csv("my-videos/comments.csv", index=False)
    titles, topics, visits = viewers(1)
    movies = {"movieId": range(1, 81), "title": titles, "genres": topics}
    pd.DataFrame(movies).to_csv("ml-latest-small/movies.csv", index=False)
    visits[["user", "video"]] += 1
    visits.columns = ["userId", "movieId", "timestamp"]
    visits.assign(rating=4.0).to_csv("ml-latest-small/ratings.csv", index=False)

    follow("tutorial.md")

    table = Path("paper/joined/baselines-all_methods.tex").read_text(encoding="utf-8")
    assert all(word in table for word in ("Ours", "Jaccard", "movielens", r"\label"))
    assert Path("paper/joined/baselines-all_methods-figure.pdf").read_bytes().startswith(b"%PDF")
    assert "mine:Shared" in set(pd.read_csv("runs/mine/baselines/tuning.csv")["method"])
    for result in "all_methods", "baselines", "cold_start":
        rows = pd.read_csv(f"runs/mine/baselines/{result}.csv")
        assert "mine:Shared" in set(rows["method"])
    sys.modules.pop("mine")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::vidrec_lab.support.errors.DataWarning")
def test_the_examples_of_the_api_run(small_demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(vl, "demo", lambda: small_demo)
    monkeypatch.setattr("vidrec_lab.evaluation.judgments.model.FEWEST_TO_SPLIT", 10)
    assert list(follow("api.md")["lists"].methods) == ["CR", "SR", "CSF"]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.name}")
def test_every_link_leads_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)<?([^)>\s]+)>?\)", page.read_text(encoding="utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or target.suffix != ".md" or anchor in anchors(target), link
