import pandas as pd
import pytest

from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.sources.k_core import k_core
from vidrec_lab.sources.microlens import import_microlens


@pytest.mark.parametrize("header", ["", "\ufeff", "video_id, tag\n", "item,tag\r\n"])
def test_categories_are_read_with_and_without_a_header(load, header):
    files = {
        "MicroLens-50k_pairs.tsv": "1\t1 2\n",
        "tags_to_summary.csv": f"{header}1,Anime\n2,Daily Sharing\n",
    }
    assert list(load(files, import_microlens).videos["category"]) == ["Anime", "Daily Sharing"]


@pytest.mark.parametrize("header", ["", "userID,videoID,timestamp\n", "user,item,timestamp\n"])
def test_the_100k_release(load, header):
    files = {
        "MicroLens-100k_pairs.csv": f"{header}7,1,1662000000123\n8,2,1662000000123\n",
        "MicroLens-100k_title_en.csv": "1, The first\n2, 2 more\n",
    }
    videos = load(files, import_microlens)
    assert list(videos.videos["title"]) == ["The first", "2 more"]
    assert (len(videos.comments), len(videos.users), videos.crawled) == (2, 2, "2022-09-01")


def test_a_core_drops_the_series_of_the_videos_that_it_drops():
    rows = pd.DataFrame({"video_id": list("aabbc"), "user_id": list("xyxyx")})
    series = {"own": pd.DataFrame({"x": [1.0, 2.0]}, index=["a", "c"])}
    assert list(k_core(Draft(comments=rows, series=series), 2).series["own"].index) == ["a"]
