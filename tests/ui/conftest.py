"""A tiny collection, and browsers that talk to nothing but 127.0.0.1."""

import os
import shutil

import av
import pandas as pd
import pytest
from browsers import PATIENCE, Firefox
from builders import write_clip

import vidrec_lab as vl
from vidrec_lab.collection.media import decode
from vidrec_lab.sources.assemble import Draft, create

# "copy" has the query's pictures and none of its commenters; "friend" is the other way round.
VIDEOS = {
    "query": ("The query", 0, "abcd"),
    "copy": ("</script><script>window.hacked = 1</script>", 0, "xy"),
    "friend": ("Costs $x$ & <b>more</b>", 1, "abc"),
    "old": ("An AVI file", 2, "ax"),
    "flash": ("An FLV file", 3, "byz"),
    "words": ("Only a title", None, "cwxyz"),
}
CODECS = {"old": ("avi", "mpeg4"), "flash": ("flv", "flv")}


def recode(source, suffix, codec):
    target = source.with_suffix(f".{suffix}")
    with av.open(str(target), "w") as container:
        stream = container.add_stream(codec, 10)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = 96, 72, "yuv420p"
        for _, pixels in decode.frames(source):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode(None))
    return target


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    folder, files = tmp_path_factory.mktemp("clips"), {}
    for video, (_, seed, _) in VIDEOS.items():
        if seed is not None:
            made = write_clip(folder / f"{video}.mp4", (30, 30), seed)
            files[video] = recode(made, *CODECS[video]) if video in CODECS else made
    return files


@pytest.fixture(scope="session")
def pristine(tmp_path_factory, clips):
    titles = pd.DataFrame(
        [(v, t) for v, (t, _, _) in VIDEOS.items()], columns=["video_id", "title"]
    )
    pairs = [(video, user) for video, (_, _, users) in VIDEOS.items() for user in users]
    comments = pd.DataFrame(pairs, columns=["video_id", "user_id"])
    draft = Draft(titles.assign(source=titles["video_id"] == "query"), comments, media=clips)
    return create(draft, tmp_path_factory.mktemp("pristine") / "tiny", origin="synthetic")


@pytest.fixture
def tiny(pristine, tmp_path):
    """A copy that a test may rate in."""
    return vl.Collection.open(shutil.copytree(pristine.folder, tmp_path / "tiny"))


@pytest.fixture
def study(tiny):
    return vl.Study(tiny, vl.run({"CR": vl.Content(), "SR": vl.Social()}, tiny, ["query"]))


def installed(*names):
    if (program := next(filter(None, map(shutil.which, names)), None)) is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{names[0]} is missing")
    return program


# Not for the session: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="module")
def chromium():
    program = installed("chromium", "chromium-browser")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--no-first-run",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    browser = Firefox(installed("firefox-esr", "firefox"), tmp_path_factory.mktemp("firefox"))
    yield browser
    browser.close()
