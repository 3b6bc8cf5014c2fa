"""A copy of a collection that others can rerun the experiments from, without its media."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vidrec_lab.collection import Collection, ratings, store
from vidrec_lab.collection.intake.people import number_raters
from vidrec_lab.collection.media import extraction
from vidrec_lab.collection.media.audio import TEMPO
from vidrec_lab.collection.media.keyframes import keyframes
from vidrec_lab.collection.media.keypoints import KEYPOINTS, PICTURE_KEYPOINTS, pictures_as_media
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import atomic_folder, is_vacant
from vidrec_lab.support.paths import user_path

EXTRACTORS = (keyframes(), TEMPO, KEYPOINTS)
_FOLDERS = r"(?<![^\s(=\"'])(?:[A-Za-z]:|~|\.{1,2})?[\\/].*[\\/]"


def share(videos: Collection, to: str | Path, jobs: int | None = None) -> Collection:
    """Write the tables, the vectors and each video's features to the new folder `to`.

    The copy has no media, picture, key, local path or rater's name.

    Example:
        share(vl.Collection.open("data/crawl"), "crawl-shared")
    """
    to = user_path(to)
    if not is_vacant(to):
        raise InputError(f"{to} already exists; choose a new folder")
    wanted = [(videos, extractor) for extractor in EXTRACTORS]
    wanted.append((pictures_as_media(videos), PICTURE_KEYPOINTS))
    for files, extractor in wanted:  # This also makes damaged features again.
        extraction.extract(files, extractor, jobs)
    # A note may name a model by its local path, which shows the owner's name.
    sets = {name: replace(s, note=re.sub(_FOLDERS, "", s.note)) for name, s in videos.sets.items()}
    public = replace(
        videos,
        comments=videos.comments.assign(mark=0),
        media=videos.media.assign(path=""),
        pictures=videos.pictures.assign(path=""),
        sets=sets,
        judged=_all_judgments(videos).assign(mark=0),
    )
    with atomic_folder(to) as home:
        for files, extractor in wanted:
            for known in set(files.playable["digest"]):
                target = home / store.DERIVED / extractor.entry(known)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(extraction.locate(files, extractor, known), target)
        public.save(home)
        (home / store.LOCK).unlink(missing_ok=True)
    return Collection.open(to)


def _all_judgments(videos: Collection) -> pd.DataFrame:
    """The stored judgments and the study's answers, with numbers for raters."""
    if videos.folder is None or ratings.answers(videos.folder).empty:
        return number_raters(videos.judged)  # in their own order, so the fingerprint stays
    others = videos.judged[videos.judged["kind"] != "ratings"]
    return number_raters(pd.concat([others, ratings.merged(videos)], ignore_index=True))
