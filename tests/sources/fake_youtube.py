"""A stand-in for YouTube on 127.0.0.1, and a real YoutubeDL that can reach nothing else.

Search, playlists, paging, comment parsing, format choice, retries and downloads are yt-dlp's own.
Only the watch page's player data is made here.
"""

import json
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

from yt_dlp import YoutubeDL
from yt_dlp.extractor import youtube

PAGE = 2


def channel(number):
    return f"UC{number:022d}"


@dataclass
class Video:
    users: list | None = field(default_factory=list)  # None: comments are off; a None: no author
    seconds: int = 2
    listed_seconds: bool = True
    replies: list = field(default_factory=list)  # to the first comment
    muxed: bool = False
    refusal: str = ""
    title: str = "A title"
    mix: list = field(default_factory=list)
    age: str = "3 months ago"  # of every comment
    notice: str = "Comments are turned off."  # shown where `users` is None
    hls: bool = False


def _more(token):
    return {"continuationItemRenderer": {"continuationEndpoint": _endpoint(token)}}


def _endpoint(token):
    return {"continuationCommand": {"token": token}}


def _appended(items, where="onResponseReceivedEndpoints"):
    return {where: [{"appendContinuationItemsAction": {"continuationItems": items}}]}


def _comment(id_, user, age):
    said = {
        "commentId": id_,
        "contentText": {"simpleText": "SECRET words"},
        "authorText": {"simpleText": "@SECRET-name"},
        "publishedTimeText": {"simpleText": age},
    }
    if user is not None:
        said["authorEndpoint"] = {"browseEndpoint": {"browseId": channel(user)}}
    return {"commentRenderer": said}


class Site:
    """Answers requests from `videos` and `lists`. `faults` maps a request's name to replies."""

    def __init__(self, videos, lists, files):
        self.videos, self.lists, self.files = videos, lists, files
        self.faults, self.asked = {}, []

    def __call__(self, path, headers, body):
        kind, _, rest = urlsplit(path).path.lstrip("/").partition("/")
        query = json.loads(body) if body else {}
        if "playlistId" in query:  # a Mix's next page
            kind, rest = "list", query["playlistId"]
        what = rest or query.get("continuation") or query.get("query") or query.get("browseId")
        name = f"{kind} {what or query.get('videoId')}"
        self.asked.append(name)
        if self.faults.get(name):
            fault = self.faults[name].pop(0)
            fault = fault() if callable(fault) else fault
            return (
                (fault, {}, b"{}")
                if isinstance(fault, int)
                else (200, {}, json.dumps(fault).encode())
            )
        if kind == "html":
            return 200, {}, b"<html></html>"
        if kind == "hls":
            playlist = ["#EXTM3U", "#EXTINF:2,", f"/media/{rest}", "#EXT-X-ENDLIST"]
            return 200, {}, "\n".join(playlist).encode()
        if kind == "media":
            return 200, {}, self.files[rest.split("/")[0]]
        return 200, {}, json.dumps(getattr(self, f"_{kind}")(what) if what else {}).encode()

    def _renderer(self, id_):
        video = self.videos[id_]
        length = {"lengthSeconds": str(video.seconds)} if video.listed_seconds else {}
        return {"videoId": id_, "title": {"simpleText": video.title}, **length}

    def _search(self, what):
        words, _, start = what.partition("|")
        start, found = int(start or 0), self.lists.get(words, [])
        shown = [{"videoRenderer": self._renderer(id_)} for id_ in found[start : start + PAGE]]
        items = [{"itemSectionRenderer": {"contents": shown}}]
        if start + PAGE < len(found):
            items.append(_more(f"{words}|{start + PAGE}"))
        return _appended(items, "onResponseReceivedCommands")

    def _list(self, name):
        if name.startswith("RD"):
            ids = [name[2:], *self.videos[name[2:]].mix]
            link = {"navigationEndpoint": {"watchEndpoint": {"videoId": ids[-1]}}}
            panel = [{"playlistPanelVideoRenderer": self._renderer(id_) | link} for id_ in ids]
            mix = {"playlist": {"playlist": {"playlistId": name, "contents": panel}}}
            return {"contents": {"twoColumnWatchNextResults": mix}}
        shown = [{"videoRenderer": self._renderer(id_)} for id_ in self.lists[name]]
        content = {
            "sectionListRenderer": {"contents": [{"itemSectionRenderer": {"contents": shown}}]}
        }
        tab = {"selected": True, "title": "Videos", "content": content}
        return {"contents": {"twoColumnBrowseResultsRenderer": {"tabs": [{"tabRenderer": tab}]}}}

    def _watch(self, id_):
        video = self.videos[id_]
        off = {"messageRenderer": {"text": {"runs": [{"text": video.notice}]}}}
        section = {
            "sectionIdentifier": "comment-item-section",
            "contents": [off if video.users is None else _more(f"{id_}|head")],
        }
        results = {"results": {"results": {"contents": [{"itemSectionRenderer": section}]}}}
        details = {
            "videoId": id_,
            "title": video.title,
            "lengthSeconds": str(video.seconds),
            "channelId": channel(999),
            "viewCount": "7",
        }
        formats = ["muxed"] if video.muxed else list(FORMATS)[1:]
        if video.hls:
            formats = [f"{name}-hls" for name in formats if name in ("muxed", "picture", "sound")]
        return {
            "data": {"contents": {"twoColumnWatchNextResults": results}},
            "player": {"videoDetails": details, "playabilityStatus": {"reason": video.refusal}},
            "formats": [] if video.refusal else formats,
        }

    def _next(self, token):
        id_, _, page = token.partition("|")
        if id_ not in self.videos:  # yt-dlp asks with a token of its own where comments are off
            return {"responseContext": {}}
        video = self.videos[id_]
        if page == "head":
            order = {"title": "Newest", "serviceEndpoint": _endpoint(f"{id_}|0")}
            header = {
                "countText": {"simpleText": str(len(video.users))},
                "sortMenu": {"sortFilterSubMenuRenderer": {"subMenuItems": [order, order]}},
            }
            return _appended([{"commentsHeaderRenderer": header}])
        if page == "replies":
            return _appended(
                [_comment(f"{id_}-0.{n}", u, video.age) for n, u in enumerate(video.replies)]
            )
        start, items = int(page), []
        for number, user in list(enumerate(video.users))[start : start + PAGE]:
            thread = {"comment": _comment(f"{id_}-{number}", user, video.age)}
            if number == 0 and video.replies:
                thread["replies"] = {
                    "commentRepliesRenderer": {"contents": [_more(f"{id_}|replies")]}
                }
            items.append({"commentThreadRenderer": thread})
        if start + PAGE < len(video.users):
            items.append(_more(f"{id_}|{start + PAGE}"))
        return _appended(items)


FORMATS = {
    "muxed": {"vcodec": "avc1.42001E", "acodec": "mp4a.40.2", "height": 360},
    "picture": {"vcodec": "avc1.4d401e", "acodec": "none", "height": 360},
    "av1": {"vcodec": "av01.0.01M.08", "acodec": "none", "height": 360},
    "large": {"vcodec": "avc1.640028", "acodec": "none", "height": 1080},
    "sound": {"vcodec": "none", "acodec": "mp4a.40.2"},
}


def factory(base):
    """Makes a YoutubeDL whose extractors ask the server at `base`."""

    class Local:
        def _call_api(self, ep, query, video_id, fatal=True, **_):
            body = json.dumps(query).encode()
            return self._download_json(f"{base}/{ep}", video_id, data=body, fatal=fatal)

        def _download_ytcfg(self, *_):
            return {}

    class YoutubeIE(Local, youtube.YoutubeIE):
        def _initial_extract(self, url, smuggled_data, webpage_url, client, video_id):
            self._download_initial_webpage(f"{base}/html/{video_id}", client, video_id)
            self.page = self._download_json(f"{base}/watch/{video_id}", video_id)
            return None, {}, self.page["data"], False, [self.page["player"]], {}

        def _list_formats(self, video_id, *_):
            formats = [
                {"format_id": name, "ext": "mp4", "url": f"{base}/media/{name}/{video_id}"}
                | FORMATS[name.removesuffix("-hls")]
                | (
                    {"protocol": "m3u8_native", "url": f"{base}/hls/{name}/{video_id}"}
                    if name.endswith("-hls")
                    else {}
                )
                for name in self.page["formats"]
            ]
            return None, "not_live", formats, {}

    class YoutubeSearchIE(Local, youtube.YoutubeSearchIE):
        pass

    class YoutubeTabIE(Local, youtube.YoutubeTabIE):
        def _extract_data(self, url, item_id, **_):
            name = parse_qs(urlsplit(url).query).get("list", [item_id.split("/")[0]])[0]
            return self._download_json(f"{base}/list/{name}", name), {}

    class Confined(YoutubeDL):
        def urlopen(self, request):
            url = getattr(request, "url", request)
            assert url.startswith(f"{base}/"), f"a request tried to leave the test's server: {url}"
            return super().urlopen(request)

    def make(options):
        ydl = Confined(options | {"proxy": "", "js_runtimes": {}}, auto_init=False)
        for extractor in (YoutubeIE, YoutubeSearchIE, YoutubeTabIE):
            ydl.add_info_extractor(extractor())
        return ydl

    return make
