"""Made the files beside it, with the package at commit 340e84b. Later code must not remake them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import vidrec_lab as vl
from vidrec_lab.collection import store
from vidrec_lab.sources.assemble import create
from vidrec_lab.sources.folder import read_folder
from vidrec_lab.sources.share import share

TABLES = {
    "videos.csv": "video_id,title,tags,owner,category,group,published,views\n"
    "007,Red cats,cat|pet,ann,Pets,g,2024-01-05,1200\nNA,Red dogs,pet,bo,Pets,g,2024-01-06,30\n"
    "-x,Été,,,Travel|Pets,,,\n",
    "comments.csv": "video_id,user_id,time,comment_id\n"
    "007,cy,2024-03-01T10:00,c1\nNA,cy,2024-04,c2\nNA,di,,c3\n-x,di,2024,c4\n",
    "links.csv": "source,target\n007,NA\n007,outside\nNA,-x\n",
    "features.csv": "video_id,x,y\n007,1,0\nNA,0.5,0.5\n",
    "ratings.csv": "query,video,rating,rater\n007,-x,2,Eve\n",
}
# `embed` stored its sets through `store_vectors`, with notes of the first two forms.
NOTES = {"picture": f"maker/eyes@{'1a' * 20}", "sentence": f"ears@{'2b' * 16}", "own": "mine@3"}

if __name__ == "__main__":
    from vidrec_lab.media.encode import write_video

    from vidrec_lab import ratings

    assert store.FORMAT_VERSION == 2
    here = Path(__file__).resolve().parent
    folder = here / "collection"
    media = folder / store.MEDIA
    store.write_key(folder, bytes(range(32)))
    rng = np.random.default_rng(0)
    for video in ("007", "NA", "-x"):
        scene = np.kron(rng.integers(20, 220, (4, 4, 3)), np.ones((8, 8, 1))).astype(np.uint8)
        frames = ((at / 5, np.roll(scene, at, axis=1)) for at in range(10))
        write_video(media / f"{video}.mp4", frames, rate=5)
        Image.fromarray(scene).save(media / f"{video}.png")
    for name, text in TABLES.items():
        (media / name).write_text(text, encoding="utf-8")
    videos = create(read_folder(media, histories=True), folder, name="old")
    for name, note in NOTES.items():
        table = pd.DataFrame(rng.random((3, 2), np.float32), videos.ids)
        videos = videos.store_vectors(name, table, note)
    given = [("NA", 2, "Ann", 1000), ("NA", 5, "Ann", 2000), ("NA", 4, "Bo", 3000)]
    ratings.add(folder, [ratings.Answer("007", *answer) for answer in given])
    copy = share(videos, here / "shared", jobs=1)
    for path in (*media.glob("*.csv"), folder / store.PRIVATE / ".gitignore", folder / store.LOCK):
        path.unlink(missing_ok=True)
    lists = vl.run({name: vl.method(name) for name in ("CR", "SR")}, copy, ["NA"], top=2).table
    expected = {
        "collection": videos.fingerprint,
        "shared": copy.fingerprint,
        "lists": lists[["method", "video", "score"]].to_numpy().tolist(),
    }
    (here / "expected.json").write_text(json.dumps(expected) + "\n")
