"""From the downloaded files to tables, for the crawls of YouTube."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.sources.exports import draft_of, yt_dlp_comment, yt_dlp_video
from vidrec_lab.support.cache import digest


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
    videos = [(video, page["title"], page["views"]) for video, page in pages.items()]
    links = [
        (video, target, position)
        for video, page in pages.items()
        for position, target in enumerate(page["recommendations"], start=1)
    ]
    return Draft(
        pd.DataFrame(videos, columns=["video_id", "title", "views"]),
        links=pd.DataFrame(links, columns=["source", "target", "position"]),
    )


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
    links = pd.DataFrame(sorted(pairs, key=digest), columns=["source", "target"])
    links["position"] = links.groupby("source").cumcount() + 1
    ids, thumbnails = set(nodes["id"]), sorted(source.glob("demos/imgs/*/*.jpg"), key=str)
    pictures = {file.stem: [file] for file in thumbnails if file.stem in ids}
    return Draft(pd.DataFrame(columns), links=links, links_ranked=False, pictures=pictures)
