"""A synthetic collection that needs no download. It shows that the code works, and no more."""

import secrets
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from vidrec_lab.collection import Collection, store
from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.sources.assemble import assemble
from vidrec_lab.sources.demo import world
from vidrec_lab.sources.demo.render import render
from vidrec_lab.support import parallel
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import atomic_folder
from vidrec_lab.support.paths import cache_folder, user_path, working_folder

ORIGINALS = 216


def demo(folder: str | Path | None = None, seed: int = 0, originals: int = ORIGINALS) -> Collection:
    """Open the demo in `folder` (default `data/demo`), rendering it first if it is not there.

    Example:
        videos = vl.demo()
        judged = vl.Judgments.stored(videos, "truth")
    """
    if originals < 12:
        raise InputError(f"the demo needs 12 originals or more, not {originals}")
    name = "demo" if (seed, originals) == (0, ORIGINALS) else f"demo-{originals}-seed-{seed}"
    folder = user_path(folder) if folder else working_folder() / "data" / name
    cache_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / "demo.lock"):
        if not store.is_collection(folder):
            store.check_destination(folder)
            with atomic_folder(folder) as home:
                draft = _generate(home / store.MEDIA, seed, originals)
                draft.link_origin = "made-up related links"
                assemble(draft, name, secrets.token_bytes(32), "synthetic", world.END).save(home)
    found = Collection.open(folder)
    if (found.name, found.origin) != (name, "synthetic"):
        raise InputError(f"{folder} holds {found.label}, not {name}")
    return found


def _generate(media: Path, seed: int, originals: int) -> Draft:
    rng = np.random.default_rng(seed)
    truth = world.hidden_truth(rng, originals)
    videos = world.video_table(rng, truth)
    comments = world.comment_table(rng, truth, videos)
    files = {video: media / f"{video}.mp4" for video in truth["video_id"]}
    films = []
    for number, (_, same) in enumerate(truth.groupby("original", sort=False)):
        versions = dict(zip(same["edit"], same["video_id"].map(files), strict=True))
        films.append((seed, number, int(same["story"].iloc[0]), versions))
    list(parallel.each(render, films, label="Rendering the synthetic demo"))
    known = truth[truth["edit"] != ""].rename(columns={"original": "query", "video_id": "video"})
    judged = pd.concat([world.grades(truth), known.assign(kind="copies", grade=5.0)])
    videos["comment_count"] = videos["video_id"].map(comments["video_id"].value_counts()).fillna(0)
    return Draft(videos, comments, world.link_table(rng, truth), judged, media=files)
