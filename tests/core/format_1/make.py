"""Made the files beside it, with the package at commit 7987944. Later code must not remake them."""

import json
from pathlib import Path

import numpy as np

import vidrec_lab as vl
from vidrec_lab.collection import ratings, store
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.sources.assemble import create
from vidrec_lab.sources.folder import read_folder
from vidrec_lab.sources.share import share

TABLES = {
    "videos.csv": "video_id,title,tags,owner,category,published,views\n"
    "007,Red cats,cat|pet,ann,Pets,2024-01-05,1200\nNA,Red dogs,pet,bo,Pets,2024-01-06,30\n"
    "-x,Été,,,Travel,,\n",
    "comments.csv": "video_id,user_id,time,comment_id\n"
    "007,cy,2024-03-01T10:00,c1\nNA,cy,2024-04,c2\nNA,di,,c3\n-x,di,2024,c4\n",
    "links.csv": "source,target\n007,NA\n007,outside\nNA,-x\n",
    "features.csv": "video_id,x,y\n007,1,0\nNA,0.5,0.5\n",
    "ratings.csv": "query,video,rating,rater\n007,-x,2,Eve\n",
}

if __name__ == "__main__":
    assert store.FORMAT_VERSION == 1
    here = Path(__file__).resolve().parent
    folder = here / "collection"
    media = folder / store.MEDIA
    store.write_key(folder, bytes(range(32)))
    rng = np.random.default_rng(0)
    for video in ("007", "NA", "-x"):
        scene = np.kron(rng.integers(20, 220, (4, 4, 3)), np.ones((8, 8, 1))).astype(np.uint8)
        frames = ((at / 5, np.roll(scene, at, axis=1)) for at in range(10))
        write_video(media / f"{video}.mp4", frames, rate=5)
    for name, text in TABLES.items():
        (media / name).write_text(text, encoding="utf-8")
    videos = create(read_folder(media), folder, name="old")
    for path in (*media.glob("*.csv"), folder / store.PRIVATE / ".gitignore"):
        path.unlink()
    given = [("NA", 2, "Ann", 1000), ("NA", 5, "Ann", 2000), ("NA", 4, "Bo", 3000)]
    ratings.add(folder, [ratings.Answer("007", *answer) for answer in given])
    copy = share(videos, here / "shared", jobs=1)
    answers = [{"query": "NA", "video": "-x", "grade": 3, "time": 4000}]
    saved = {"format": "vidrec-lab answers 1", "collection": "old", "scale": "five", "rater": "Cy"}
    (here / "answers.json").write_text(json.dumps(saved | {"answers": answers}) + "\n")
    lists = vl.run({name: vl.method(name) for name in ("CR", "SR")}, copy, ["NA"], top=2).table
    expected = {
        "collection": videos.fingerprint,
        "shared": copy.fingerprint,
        "lists": lists[["method", "video", "score"]].to_numpy().tolist(),
    }
    (here / "expected.json").write_text(json.dumps(expected) + "\n")
