"""The run that decides Zhou's fusion, in small: the publisher's files in, and verdicts out."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import vidrec_lab
from sources.test_fetch import CATEGORIES, PAIRS, TITLES, Publisher

from vidrec_lab import Collection
from vidrec_lab.sources import fetch

DECIDED = {"supported", "not reproduced", "inconclusive"}


@pytest.mark.slow
def test_fetched_small_copies_give_verdicts_on_the_fusion(
    serve, demo_folder, monkeypatch, tmp_path
):
    demo, rng = Collection.open(demo_folder), np.random.default_rng(0)
    videos = demo.videos[~demo.ids.isin(demo.judged.query("kind == 'copies'")["video"])]
    table = videos.assign(item=range(1, len(videos) + 1))
    topics = table["category"].to_numpy()
    # Users keep to a category often enough for SR to beat chance, and to stay below the ceiling.
    pairs = [
        (user, item, 1_600_000_000_000 + at)
        for user, liked in enumerate(rng.choice(topics, 300))
        for at, item in enumerate(
            table["item"][rng.random(len(table)) < 0.1 + 0.2 * (topics == liked)]
        )
    ]
    site = Publisher(b"")
    site.files[PAIRS] = pd.DataFrame(pairs).to_csv(index=False, header=False).encode()
    site.files[TITLES] = table[["item", "title"]].to_csv(index=False).encode()
    tags = table[["item", "category"]].to_csv(index=False, header=False)
    site.files[CATEGORIES] = tags.encode()
    for item, path in zip(table["item"], demo.playable["path"][table["video_id"]], strict=True):
        site.clips[f"{item}.mp4"] = Path(path).read_bytes()
    site.pack()
    sums = {name: hashlib.sha256(site.files[name]).hexdigest() for name in fetch.SHA256}
    monkeypatch.setattr(fetch, "SHA256", sums)

    to, out = tmp_path / "microlens", tmp_path / "run"
    words = ["--mirror", f"{serve(site)}/set", "--videos", 32, "--small", "--to", to]
    assert vidrec_lab("fetch", "microlens", *words).exit_code == 0
    notebooks = "omega_sweep,method_comparison,verdicts"
    result = vidrec_lab("reproduce", to, "--only", notebooks, "--set", "variants=", "--out", out)
    assert result.exit_code == 0, result.stderr
    verdicts = pd.read_csv(out / "verdicts" / "verdicts.csv", index_col="claim")["verdict"]
    assert set(verdicts[["P1-6", "P1-8", "P1-9"]]) <= DECIDED
