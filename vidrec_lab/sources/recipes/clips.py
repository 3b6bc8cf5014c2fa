"""From the downloaded files to tables, for the sets that have video."""

import html
import json
import re
from pathlib import Path
from zipfile import ZipFile

import pandas as pd

from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.support.cache import digest


def _opaque(name: str) -> str:
    """An id that says nothing. Ties between scores are broken by id, so a telling one leaks."""
    return f"v{digest(name)[:8]}"


def _draft(files: list[Path], ids: list[str], **columns: list[str]) -> Draft:
    videos = pd.DataFrame({"video_id": ids, **columns})
    return Draft(videos, media=dict(zip(ids, files, strict=True)))


def ucf_actions(source: Path) -> Draft:
    """A file such as `v_PushUps_g07_c01.avi` is clip 1 of the 7th source video of its class."""
    files = sorted(source.glob("data/ufc10/videos/*/*/*.avi"))
    names = [file.stem.split("_") for file in files]
    return _draft(
        files,
        [_opaque(file.stem) for file in files],
        category=[exercise for _, exercise, _, _ in names],
        group=[_opaque(exercise + group) for _, exercise, group, _ in names],
    )


def real_copies(*sources: Path) -> Draft:
    """The first word of a file's name is its family."""
    files = sorted(file for source in sources for file in source.rglob("*.*"))
    families = [re.split(r"[-.]", file.name)[0] for file in files]
    return _draft(files, [_opaque(file.stem) for file in files], category=families)


def _msrvtt_labels(source: Path) -> pd.DataFrame:
    """MSR-VTT's `topic`, the `url` of the source video and the first `caption`, by clip."""
    with ZipFile(source / "clean_process/train_val_annotation.zip") as archive:
        lines = archive.read("category.txt").decode().splitlines()
        parts = [json.loads(archive.read("train_val_videodatainfo.json"))]
    with ZipFile(source / "clean_process/test_videodatainfo.json.zip") as archive:
        parts.append(json.loads(archive.read("test_videodatainfo.json")))
    topics = {int(number): topic for topic, number in (line.split("\t") for line in lines)}
    clips = pd.DataFrame([clip for part in parts for clip in part["videos"]]).set_index("video_id")
    captions = pd.DataFrame([caption for part in parts for caption in part["sentences"]])
    first = captions.sort_values("sen_id").groupby("video_id")["caption"].first()
    return clips.assign(topic=clips["category"].map(topics), caption=first)


def msrvtt_topics(clips: Path, labels: Path) -> Draft:
    files = sorted(clips.glob("test_1k_compress/*.mp4"))
    known = _msrvtt_labels(labels).loc[[file.stem for file in files]]
    return _draft(
        files,
        [_opaque(file.stem) for file in files],
        category=list(known["topic"]),
        group=[_opaque(url) for url in known["url"]],
    )


def web_clips(panda: Path, labels: Path, *msrvtt: Path) -> Draft:
    """Panda-70M's page of samples has a heading for each category, and a caption for each clip."""
    page = (panda / "docs/more_samples.html").read_text(encoding="utf-8")
    titles, categories = {}, {}
    for heading, section in re.findall(r"(?s)<h2.*?>([^<>]+)</p></h2>(.*?)(?=<h2|\Z)", page):
        for clip, caption in re.findall(
            r'(?s)samples/(\S+?)\.mp4.*?<p[^>]*>"?(.*?)"?</p>', section
        ):
            titles[clip], categories[clip] = html.unescape(caption), heading
    titles |= _msrvtt_labels(labels)["caption"].to_dict()
    files = sorted(file for source in (panda, *msrvtt) for file in source.rglob("*.mp4"))
    ids = [file.stem for file in files]
    return _draft(
        files,
        ids,
        title=[titles[clip] for clip in ids],
        category=[categories.get(clip, "") for clip in ids],
    )
