import io
import json
import re
import shutil
import zipfile
from types import SimpleNamespace

import pytest
from builders import vidrec_lab, write_clip
from mirror import git, publish
from PIL import Image

from vidrec_lab import Collection
from vidrec_lab.collection import store
from vidrec_lab.sources.recipes import RECIPES, readers

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
UCF = "data/ufc10/videos/train/PushUps/v_PushUps_g01_c01.avi"
MOVIELENS = {
    "Dados/ml-latest-small/movies.csv": (
        'movieId,title,genres\n1,"Piano, The (1993)",Drama\n2,Seven (a.k.a. Se7en) (1995),Crime\n'
        "3,Heat (1995),Crime\n4,Twin (2000),Drama\n5,Twin (2000),Drama\n"
    ),
    "Dados/ml-latest-small/ratings.csv": (
        "userId,movieId,rating,timestamp\n1,1,4.0,964982703\n1,3,4.0,964982704\n"
    ),
}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "clip.mp4").read_bytes()


@pytest.fixture(scope="module")
def picture():
    Image.new("RGB", (8, 8)).save(buffer := io.BytesIO(), "JPEG")
    return buffer.getvalue()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    site = SimpleNamespace(root=tmp_path / "mirror", to=tmp_path / "c")

    def run(name, *more, to=site.to):
        return vidrec_lab(
            "fetch", name, "--mirror", site.root.as_uri(), "--to", to, "--no-extract", *more
        )

    def fetched(name, *trees):
        site.publish(name, *trees)
        site.result = run(name)
        assert site.result.exit_code == 0, site.result.stderr
        return Collection.open(site.to)

    site.run, site.fetched = run, fetched
    site.publish = lambda name, *trees: publish(site.root, monkeypatch, name, *trees)
    return site


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def msrvtt_labels():
    def part(*numbers):
        videos = [{"video_id": f"video{n}", "category": n % 2, "url": n // 2} for n in numbers]
        said = [{"video_id": f"video{n}", "caption": f"clip {n}", "sen_id": n} for n in numbers]
        return json.dumps({"videos": videos, "sentences": said})

    train = {"category.txt": "music\t0\r\ntv shows\t1\r\n", "train_val_videodatainfo.json": part(0)}
    return {
        "clean_process/train_val_annotation.zip": zipped(train),
        "clean_process/test_videodatainfo.json.zip": zipped(
            {"test_videodatainfo.json": part(2, 3)}
        ),
    }


def test_the_list_has_every_set_with_its_size_and_terms():
    listed = " ".join(vidrec_lab("fetch", "--list").stdout.split())
    for name, recipe in RECIPES.items():
        assert callable(getattr(readers, name.replace("-", "_"))) and name in listed
        assert f"{recipe['megabytes']} MB" in listed and recipe["terms"][:9] in listed
        assert all(re.fullmatch("[0-9a-f]{40}", source["commit"]) for source in recipe["sources"])


def test_ucf_keeps_the_files_under_ids_that_tell_nothing_and_never_change(mirror, clip, tmp_path):
    names = [UCF, UCF.replace("c01", "c02"), UCF.replace("PushUps", "Lunges")]
    videos = mirror.fetched("ucf-actions", dict.fromkeys(names, clip) | {"train.py": "exit()"})
    assert mirror.result.stderr.index("Central Florida") < mirror.result.stderr.index("Fetching")
    sizes = videos.videos.groupby(["category", "group"]).size()
    assert sizes.droplevel("group").to_dict() == {"Lunges": 1, "PushUps": 2}
    assert videos.videos["group"].nunique() == 2 and "v7455292e" in videos.ids
    assert [path.read_bytes() for path in mirror.to.rglob("*.avi")] == [clip] * 3
    assert not re.search(r"PushUps|\.py|\.git\b", " ".join(p.name for p in mirror.to.rglob("*")))
    mirror.run("ucf-actions", to=tmp_path / "again")
    again = Collection.open(tmp_path / "again")
    assert again.fingerprint == videos.fingerprint
    assert "--overwrite" in mirror.run("ucf-actions").stderr


def test_a_channel_keeps_no_name_or_word_and_its_key_changes_nothing(mirror, picture, tmp_path):
    said = [{"id": n, "author_id": f"UCwho{n % 2}", "text": "Secret"} for n in range(3)]
    info = {"id": "a", "channel_id": "UCwho", "categories": ["People & Blogs"], "comments": said}
    files = {
        "youtube_data/metadata/a/a.info.json": json.dumps(info),
        "youtube_data/metadata/a/a.webp": picture,
        "youtube_data/metadata/05heNjLJlU8/05heNjLJlU8.info.json": "left out",
    }
    videos = mirror.fetched("channel-comments", files)
    assert (len(videos.users), len(videos.comments), len(videos.pictures)) == (3, 3, 1)
    kept = b"".join(path.read_bytes() for path in mirror.to.rglob("*") if path.is_file())
    assert b"Secret" not in kept and b"UCwho" not in kept
    mirror.run("channel-comments", to=tmp_path / "again")
    again = Collection.open(tmp_path / "again")
    assert again.fingerprint == videos.fingerprint and not again.users.equals(videos.users)


def test_films_are_matched_by_title_and_year_where_that_is_certain(mirror, picture):
    judged = (
        "title_1\tyear_1\ttitle_2\tyear_2\trating\nthe piano\t1993\tse7en\t1996\tOK\n"
        "se7en\t1995\tthe piano\t1993\tNOT_OK\nthe piano\t1993\theat\t1995\tOK\n"
        "twin\t2000\tthe piano\t1993\tOK\nthe piano\t1993\tseven\t1979\tOK\n"
    )
    posters = {f"posters/{film}.jpg": picture for film in (1, 2, 4, 99)}
    videos = mirror.fetched("films", MOVIELENS, posters, {"ratings.tsv": judged})
    assert (list(videos.ids), len(videos.comments)) == (["1", "2", "4"], 1)
    assert videos.judged[["query", "video", "grade"]].to_numpy().tolist() == [
        ["1", "2", 5],
        ["2", "1", 1],
    ]
    assert videos.videos["tags"][0] == "Drama" and not videos.videos["category"].any()
    assert "4 of the 6 judged films" in mirror.result.stderr


def test_msrvtt_topics(mirror, clip):
    clips = {f"test_1k_compress/video{n}.mp4": clip for n in (2, 3)}
    table = mirror.fetched("msrvtt-topics", clips, msrvtt_labels()).videos
    assert set(table["category"]) == {"music", "tv shows"} and table["group"].nunique() == 1


def test_web_clips(mirror, clip):
    page = '<h2 class="a"><p id="b">Food</p></h2><video src="./assets/samples/x.1.mp4"></video>'
    panda = {
        "docs/more_samples.html": f'{page}\n<p style="c">"Fish &amp; chips."</p>',
        "docs/assets/samples/x.1.mp4": clip,
    }
    others = [{f"data/videos/video{n}.mp4": clip} for n in (2, 0)]
    table = mirror.fetched("web-clips", panda, msrvtt_labels(), *others).videos
    assert list(table["title"]) == ["clip 0", "clip 2", "Fish & chips."]
    assert list(table["category"]) == ["", "", "Food"]


def test_real_copies(mirror, clip):
    tmk = {f"tmk/sample-videos/chair-{n}-bar.mp4": clip for n in ("19-sd", "orig-22-hd-no")}
    other = {"vid_dup_finder_lib/examples/vids/cat.1.mp4": clip}
    assert sorted(mirror.fetched("real-copies", tmk, other).videos["category"]) == ["cat", "chair"]


def test_links_of_2016_keep_their_order(mirror):
    pages = {"a": {"title": "A", "views": 6, "recommendations": ["c", "b"]}}
    videos = mirror.fetched("links-2016", {"data/old/video-infos-ifls4.json": json.dumps(pages)})
    assert videos.links.to_numpy().tolist() == [["a", "c", 1], ["a", "b", 2]]
    assert videos.links_ranked


def test_searches_of_2020_are_joined_and_their_links_have_no_rank(mirror, picture):
    node = {"label": "T", "channelId": "UC", "videoCategory": "Music", "publishedAt": "1585882092"}
    nodes = [node | {"id": video, "viewCount": "5", "commentCount": ""} for video in "ab"]
    search = json.dumps({"nodes": nodes, "links": [{"source": "a", "target": "b"}]})
    files = {f"demos/datasets/20200403_{n}.json": search for n in (1, 2)}
    videos = mirror.fetched("links-2020", files | {"demos/imgs/thumbs-covid/a.jpg": picture})
    assert (len(videos), len(videos.links), len(videos.pictures)) == (2, 1, 1)
    assert not videos.links_ranked and videos.crawled == "2020-04-03"


def test_microlens_comes_from_a_git_mirror_without_its_videos(mirror):
    comments = {
        "MLLM-MSR/data/microlens/MicroLens-50k_pairs.tsv": "1\t2 1\n",
        "MLLM-MSR/data/microlens/MicroLens-50k_titles.csv": "item,title\n1,One\n",
    }
    more = {
        "data/MicroLens-100k/MicroLens-100k_likes_and_views.txt": "1\t2\t3\n",
        "data/MicroLens-100k/tags_to_summary.csv": "1,Anime\n",
    }
    first = mirror.fetched("microlens", comments, more).videos.iloc[0]
    assert list(first[["title", "views", "category"]]) == ["One", 3, "Anime"]
    assert "--videos is for" in mirror.run("microlens", "--videos", 2).stderr


@pytest.mark.parametrize("fault", ["commit", "path", "file", "repository", "disk", "interrupt"])
def test_a_failed_fetch_names_the_cause_and_the_next_finishes(mirror, clip, monkeypatch, fault):
    mirror.publish("ucf-actions", {UCF: clip})
    (source,) = RECIPES["ucf-actions"]["sources"]
    home, away = mirror.root / source["repository"], mirror.root / "away"
    blob = git(home, "rev-parse", f"HEAD:{UCF}").strip()
    moved = {"file": home / ".git/objects" / blob[:2] / blob[2:], "repository": home}.get(fault)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        if moved:
            moved.rename(away)
        elif fault == "disk":
            patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
        elif fault == "interrupt":
            patch.setattr(shutil, "copyfile", interrupt)
        else:
            patch.setitem(
                source, *{"commit": ("commit", "1" * 40), "path": ("paths", ["x"])}[fault]
            )
        result = mirror.run("ucf-actions")
    causes = {
        "commit": "not our ref",
        "path": "has no x at",
        "file": blob,
        "repository": "does not appear to be a git repository",
        "disk": "too little room",
        "interrupt": "Aborted",
    }
    assert result.exit_code and causes[fault] in result.stderr
    assert not store.is_collection(mirror.to)
    if moved:
        away.rename(moved)
    assert mirror.run("ucf-actions").exit_code == 0
    assert len(Collection.open(mirror.to).playable) == 1


def test_a_link_in_a_source_brings_in_none_of_the_users_files(mirror, clip, tmp_path):
    (tmp_path / "own.avi").write_bytes(clip)
    link = mirror.root / RECIPES["ucf-actions"]["sources"][0]["repository"] / UCF
    link.parent.mkdir(parents=True)
    link.symlink_to(tmp_path / "own.avi")
    assert mirror.fetched("ucf-actions", {}).playable.empty


def test_without_git_or_with_a_wrong_name_or_mirror_nothing_is_made(mirror, monkeypatch):
    assert "choose from microlens" in mirror.run("ucf").stderr
    assert "is not an https://" in mirror.run("films", "--mirror", "some/folder").stderr
    monkeypatch.setenv("PATH", "")
    (line,) = mirror.run("films").stderr.splitlines()
    assert "needs the program git" in line and not mirror.to.exists()
