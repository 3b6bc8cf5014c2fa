"""From the files of each recipe to tables."""

import html
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import pandas as pd

from vidrec_lab.algorithms.metrics import BEST, WORST
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.sources.exports import draft_of, yt_dlp_comment, yt_dlp_video
from vidrec_lab.sources.microlens import read_microlens
from vidrec_lab.sources.movielens import read_movielens
from vidrec_lab.sources.sfu import in_order, read_sfu
from vidrec_lab.support.cache import digest

_ARTICLE = "the|an?|les?|la|l'|el|il|der|die|das"
# Much judged films whose title in MovieLens is another one. These matches are model-labelled.
_RENAMED = {
    "avengers: infinity war": "Avengers: Infinity War - Part I",
    "guardians of the galaxy vol. 2": "Guardians of the Galaxy 2",
    "mission: impossible 2": "Mission: Impossible II",
    "star wars": "Star Wars: Episode IV - A New Hope",
    "star wars: the force awakens": "Star Wars: Episode VII - The Force Awakens",
    "the empire strikes back": "Star Wars: Episode V - The Empire Strikes Back",
}


def _opaque(name: str) -> str:
    """An id that says nothing. Ties between scores are broken by id, so a telling one leaks."""
    return f"v{digest(name)[:8]}"


def _clips(files: list[Path], name: Callable[[str], str] = _opaque, **columns: object) -> Draft:
    ids = [name(file.stem) for file in files]
    videos = pd.DataFrame({"video_id": ids, **columns})
    return Draft(videos, media=dict(zip(ids, files, strict=True)))


def ucf_actions(source: Path) -> Draft:
    """A file such as `v_PushUps_g07_c01.avi` is clip 1 of the 7th source video of its class."""
    files = sorted(source.glob("data/ufc10/videos/*/*/*.avi"))
    names = [file.stem.split("_") for file in files]
    groups = [_opaque(exercise + group) for _, exercise, group, _ in names]
    return _clips(files, category=[exercise for _, exercise, _, _ in names], group=groups)


def real_copies(*sources: Path) -> Draft:
    """The first word of a file's name is its family."""
    files = sorted(file for source in sources for file in source.rglob("*.*"))
    return _clips(files, category=[re.split(r"[-.]", file.name)[0] for file in files])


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
    return _clips(files, category=list(known["topic"]), group=list(map(_opaque, known["url"])))


def web_clips(panda: Path, labels: Path, *msrvtt: Path) -> Draft:
    """Panda-70M's page of samples has a heading for each category, and a caption for each clip."""
    page = (panda / "docs/more_samples.html").read_text(encoding="utf-8")
    known = {clip: (caption, "") for clip, caption in _msrvtt_labels(labels)["caption"].items()}
    for heading, part in re.findall(r"(?s)<h2.*?>([^<>]+)</p></h2>(.*?)(?=<h2|\Z)", page):
        for clip, caption in re.findall(r'(?s)samples/(\S+?)\.mp4.*?<p[^>]*>"?(.*?)"?</p>', part):
            known[clip] = html.unescape(caption), heading
    files = sorted(file for source in (panda, *msrvtt) for file in source.rglob("*.mp4"))
    titles, categories = zip(*(known[file.stem] for file in files), strict=True)
    return _clips(files, str, title=titles, category=categories)


def channel_comments(source: Path) -> Draft:
    videos, comments, thumbnails = [], [], {}
    for file in sorted(source.glob("youtube_data/metadata/*/*.info.json"), key=str):
        info = json.loads(file.read_bytes())
        # A few of the site's categories cover all of the channel's debates, whatever their topic.
        videos.append(yt_dlp_video(info) | {"category": ""})
        comments += [yt_dlp_comment(info, comment) for comment in info.get("comments") or []]
        thumbnails[info["id"]] = [file.with_name(f"{info['id']}.webp")]
    return replace(draft_of(videos, comments), pictures=thumbnails)


def links_2016(source: Path) -> Draft:
    pages = json.loads((source / "data/old/video-infos-ifls4.json").read_bytes())
    videos = pd.DataFrame(pages.values()).assign(video_id=list(pages))
    targets = videos.set_index("video_id")["recommendations"].explode().dropna()
    return Draft(videos[["video_id", "title", "views"]], links=in_order(targets))


def links_2020(source: Path) -> Draft:
    """Four searches of one day, joined. Each kept only the links between its own results."""
    files = sorted(source.glob("demos/datasets/*.json"))
    searches = [json.loads(file.read_bytes()) for file in files]
    nodes = pd.DataFrame([node for one in searches for node in one["nodes"]]).drop_duplicates("id")
    columns = {
        "video_id": nodes["id"],
        "title": nodes["label"],
        "owner": nodes["channelId"],
        "category": nodes["videoCategory"],
        "published": pd.to_datetime(pd.to_numeric(nodes["publishedAt"]), unit="s"),
        "views": pd.to_numeric(nodes["viewCount"]),
        "comment_count": pd.to_numeric(nodes["commentCount"]),
    }
    # The files do not keep the site's order of links, so theirs must not pass for it.
    pairs = {(link["source"], link["target"]) for one in searches for link in one["links"]}
    sources, targets = zip(*sorted(pairs, key=digest), strict=True)
    links = in_order(pd.Series(targets, sources))
    ids, thumbnails = set(nodes["id"]), sorted(source.glob("demos/imgs/*/*.jpg"), key=str)
    pictures = {file.stem: [file] for file in thumbnails if file.stem in ids}
    return Draft(pd.DataFrame(columns), links=links, links_ranked=False, pictures=pictures)


def _plain(title: str) -> str:
    """A title's letters and digits, without the article that MovieLens moves to its end."""
    title = unicodedata.normalize("NFKD", title.casefold().strip()).replace("&", "and")
    return re.sub(rf"^(a\.k\.a\. )?(({_ARTICLE}) |l')?|, ({_ARTICLE})$|[^a-z0-9]", "", title)


def match_films(titles: pd.Series, wanted: set[tuple[str, int]]) -> dict[tuple[str, int], str]:
    """The id of each wanted (title, year) that fits just one of MovieLens's `titles`, by id.

    MovieLens gives a film's other titles in brackets, and sometimes the year before or after.

    Example:
        >>> titles = pd.Series({"47": "Seven (a.k.a. Se7en) (1995)", "9": "Piano, The (1993)"})
        >>> match_films(titles, {("se7en", 1995), ("the piano", 1994), ("the piano", 2010)})
        {('se7en', 1995): '47', ('the piano', 1994): '9'}
    """
    known = defaultdict(set)
    for film, title in titles.items():
        if dated := re.fullmatch(r"(.*)\((\d{4})\)", title):
            for name in filter(None, map(_plain, [dated[1], *re.split(r"[()]", dated[1])])):
                known[name, int(dated[2])].add(str(film))
    found = {}
    for title, year in sorted(wanted):
        name = _plain(_RENAMED.get(title, title))
        if len(fitting := known[name, year] or known[name, year - 1] | known[name, year + 1]) == 1:
            (found[title, year],) = fitting
    return found


def films(movielens: Path, posters: Path, judgments: Path) -> Draft:
    """The films that have a poster. Their genres are tags here, so that only people judge."""
    whole = read_movielens(movielens)
    pictures = {file.stem: [file] for file in posters.glob("posters/*.jpg")}
    videos = whole.videos[whole.videos["video_id"].isin(pictures)]
    ids = videos["video_id"]
    rated = pd.read_csv(judgments / "ratings.tsv", sep="\t", na_filter=False)
    sides = [pd.MultiIndex.from_frame(rated[[f"title_{n}", f"year_{n}"]]) for n in (1, 2)]
    named = {*sides[0], *sides[1]}
    found = match_films(whole.videos.set_index("video_id")["title"], named)
    judged = pd.DataFrame({"query": sides[0].map(found.get), "video": sides[1].map(found.get)})
    judged = judged.assign(kind="ratings", grade=rated["rating"].map({"OK": BEST, "NOT_OK": WORST}))
    judged = judged[judged["query"].isin(ids) & judged["video"].isin(ids)]
    matched = f"{len(found):,} of the {len(named):,} judged films match MovieLens by title and year"
    warn(f"{matched}; in {len(judged):,} of the {len(rated):,} pairs, both do and have a poster")
    comments = whole.comments[whole.comments["video_id"].isin(ids)]
    pictures = {film: pictures[film] for film in ids}
    return Draft(
        videos.rename(columns={"category": "tags"}), comments, judged=judged, pictures=pictures
    )


def microlens(comments: Path, _: Path) -> Draft:
    return read_microlens(comments.parent)


movielens, sfu_2007 = read_movielens, read_sfu
