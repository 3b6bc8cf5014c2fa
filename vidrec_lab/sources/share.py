"""A copy of a collection that others can rerun the experiments from, without its media."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vidrec_lab import ratings
from vidrec_lab.collection import Collection, store
from vidrec_lab.collection.schema import conform
from vidrec_lab.errors import InputError
from vidrec_lab.files import atomic_folder, is_vacant
from vidrec_lab.media import extraction
from vidrec_lab.media.audio import TEMPO
from vidrec_lab.media.keyframes import keyframes
from vidrec_lab.media.keypoints import KEYPOINTS
from vidrec_lab.sources.privacy import number_raters

EXTRACTORS = (keyframes(), TEMPO, KEYPOINTS)


def share(videos: Collection, to: str | Path, jobs: int | None = None) -> Collection:
    """Write the tables and each video's features to `to`: no media, key, path or rater's name.

    Example:
        share(vl.Collection.open("data/crawl"), "crawl-shared")
    """
    to = Path(to)
    if not is_vacant(to):
        raise InputError(f"{to} already exists; choose a new folder")
    for extractor in EXTRACTORS:
        extraction.extract(videos, extractor, jobs)
    public = replace(
        videos,
        comments=videos.comments.assign(mark=0),
        media=conform("media", videos.media.assign(path="")),
        pictures=conform("pictures", videos.pictures.assign(path="")),
        judged=_all_judgments(videos).assign(mark=0),
    )
    with atomic_folder(to) as home:
        for extractor in EXTRACTORS:
            for known in set(videos.playable["digest"]):
                target = home / store.DERIVED / extractor.entry(known)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(extraction.locate(videos, extractor, known), target)
        public.save(home)
        (home / store.LOCK).unlink(missing_ok=True)
    return Collection.open(to)


def _all_judgments(videos: Collection) -> pd.DataFrame:
    """The stored judgments and the study's answers, with numbers for raters."""
    if videos.folder is None:
        return number_raters(videos.judged)
    answers = ratings.answers(videos.folder).assign(kind="ratings")
    answers = answers[answers["query"].isin(videos.ids) & answers["video"].isin(videos.ids)]
    return number_raters(pd.concat([videos.judged, conform("judged", answers)], ignore_index=True))
