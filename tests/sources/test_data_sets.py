"""Research data sets in their own layouts, pictures, vectors, and a user's own names."""

import json
from collections import Counter

import pandas as pd
import pytest
from builders import fill, vidrec_lab, write_clip
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from vidrec_lab import Collection, InputError
from vidrec_lab.collection.media import extraction
from vidrec_lab.collection.media.keyframes import keyframes
from vidrec_lab.sources import assemble
from vidrec_lab.sources.assemble import Draft
from vidrec_lab.sources.folder import import_folder
from vidrec_lab.sources.k_core import k_core
from vidrec_lab.sources.movielens import import_movielens
from vidrec_lab.support.errors import DataWarning, MediaError

pytestmark = pytest.mark.filterwarnings("error::vidrec_lab.support.errors.DataWarning")
RATED = [("7", "2", "4", "900000000"), ("7", "1", "1", "900000060"), ("8", "2", "5", "900000120")]


def lines(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows)


def flags(*genres):
    return "|".join("01"[at in genres] for at in range(19))


def watched(videos):
    return list(zip(videos.comments["user"], videos.ids[videos.comments["video"]], strict=True))


def picture(path, side=8):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (side, side), (len(path.name), 0, 0)).save(path)


@pytest.mark.parametrize(
    "files",
    [
        {
            "ratings.csv": "userId,movieId,rating,timestamp\n" + lines(RATED, ","),
            "movies.csv": 'movieId,title,genres\n1,"Été: 2, A",Action|Comedy\n'
            "2,B,(no genres listed)",
            "links.csv": "movieId,imdbId\n",
            "README.txt": "",
        },
        {
            "ratings.dat": lines(RATED, "::"),
            "movies.dat": "1::Été: 2, A::Action|Comedy\n2::B::(no genres listed)\n",
        },
        {
            "ratings.dat": lines(RATED, "::"),
            "movies.dat": "1::Été: 2, A::Action|Comedy\n2::B::\n".encode("latin-1"),
        },
        {
            "u.data": lines(RATED, "\t"),
            "u.item": f"1|Été: 2, A|||url|{flags(1, 5)}\n2|B||||{flags(0)}\n".encode("latin-1"),
            "u1.base": "",
        },
    ],
)
def test_every_release_of_movielens_reads_alike(load, files):
    videos = load({f"ml/{name}": text for name, text in files.items()}, import_movielens)
    assert watched(videos) == [(0, "2"), (0, "1"), (1, "2")] and not videos.histories
    assert videos.comments["time"][1] == pd.Timestamp(900_000_060, unit="s")
    assert videos.videos[["title", "category"]].to_numpy().tolist() == [
        ["Été: 2, A", "Action|Comedy"],
        ["B", ""],
    ]


def test_real_movielens(real_data, tmp_path):
    held = import_movielens(real_data / "movielens", tmp_path / "c").counts()
    assert (held["videos"], held["users"], held["comments"]) == (9_742, 610, 100_836)
    with pytest.raises(InputError, match="has no column source, target"):
        import_folder(real_data / "movielens", tmp_path / "d")


@pytest.mark.parametrize(
    ("genres", "expected"),
    [
        ("Action Comedy", "Action|Comedy"),
        ("Pet Care, Toys", "Pet Care|Toys"),
        ("'Pet Care', 'Cats, Dogs'", "Pet Care|Cats, Dogs"),
    ],
)
def test_recbole(load, genres, expected):
    files = {
        "x.inter": "user_id:token\titem_id:token\trating:float\ttimestamp:float\n"
        + lines(RATED, "\t"),
        "x.item": f"item_id:token\tmovie_title:token_seq\tclass:token_seq\n1\tA Film\t{genres}\n",
    }
    videos = load(files)
    assert watched(videos) == [(0, "2"), (0, "1"), (1, "2")] and videos.has("times")
    assert list(videos.videos.loc[0, ["title", "category"]]) == ["A Film", expected]


def test_recbole_fields_can_be_mapped_or_left_out(load):
    files = {"x.inter": "session:token\titem_id:token\ttimestamp:float\ns\tb\t1\ns\ta\t2\n"}
    videos = load(files, mapping={"session": "user_id", "timestamp": ""}, histories=True)
    assert watched(videos) == [(0, "b"), (0, "a")] and videos.histories


@pytest.mark.parametrize(
    "text",
    [
        "u c 007\nv 007\n",
        "u\tc 007\r\n\r\nv\t007",
        "u c\nu 007\nv 007\nw\n",
        'My export\nUser ID,items\nu,"[c, 007]"\nv,"[\'007\']"\n',
        "user;item1;item2\nu;c;007\nv;007;\n",
        ",user,items\n0,u,c 007\n1,v,007\n",
        '"","user","item1","item2"\n"1","u","c","007"\n"2","v","007",\n',
        "\tuser\titems\n0\tu\tc 007\n1\tv\t007\n",
        "# Exported: 2024-12-10\n#\nu c 007\nv 007\n",
        "user,items\nAnn Lee,c 007\nAnn Li,007\n",
        '"Lee, Ann",c,007\n"Lee, Bo",007\n',
        ",u,c,007\n,v,007,\n",
    ],
)
def test_a_history_a_line(load, text):
    videos = load({"histories.txt": text})
    assert watched(videos) == [(0, "c"), (0, "007"), (1, "007")]
    assert Collection.open(videos.folder).histories


@pytest.mark.parametrize("header", ["items,user", "user_id,item_id,rating", "user item time"])
def test_a_table_with_other_columns_is_not_taken_for_histories(load, header):
    with pytest.raises(InputError, match="line 1: a history is a user, then their videos"):
        load({"histories.csv": f"{header}\n1,2,3\n"})


@pytest.mark.parametrize("text", ["user,items\nu,a b\n,c d\n", "u\ta\tb\n\tc\td\n"])
def test_a_history_without_a_user_does_not_take_its_first_video_for_one(load, text):
    with pytest.warns(DataWarning, match="left out 2 comment"):
        assert watched(load({"histories.txt": text})) == [(0, "a"), (0, "b")]


def test_a_spreadsheets_totals_and_padding_in_histories_are_named(load):
    with pytest.raises(InputError, match="row 3: user 'Total' seems to be a row of totals"):
        load({"histories.csv": "u,1,2\nv,3,4\nTotal,4,6\n"})
    with pytest.raises(InputError, match="row 2: video '#NAME"):
        load({"histories.csv": "u,1,2\nv,3,#NAME?\n"})
    with pytest.warns(DataWarning, match="2 histories end in 'NA', which counts as a video"):
        load({"histories.csv": "u,1,2,3\nv,3,NA,NA\nw,1,2,NA\n"})


@pytest.mark.parametrize("cell", ['"[1 2\n 3 4]"', "[1 2 ... 8 9]"])
def test_a_history_that_numpy_wrapped_or_shortened_is_refused(load, cell):
    with pytest.raises(InputError, match=r"row 2: history .* is broken or cut short"):
        load({"histories.csv": f"user,items\nu,{cell}\n"})


def test_a_header_of_other_words_above_numbered_videos_is_named(load):
    with pytest.warns(DataWarning, match="'seen' counts as a video"):
        load({"histories.csv": "viewer,seen\nu,1 2\nv,2\nw,3 1\n"})


def test_rated_films_that_the_list_lacks_are_counted(load):
    files = {"ratings.dat": lines(RATED, "::"), "movies.dat": "1::A::Action\n"}
    with pytest.warns(DataWarning, match="lacks 1 rated film.*such as 2"):
        load(files, import_movielens)


def test_histories_in_several_files_take_the_order_that_the_user_gives(load):
    with pytest.raises(InputError, match="--map, oldest first"):
        load({"test/histories.txt": "u a\n", "train/histories.txt": "u b\n"})
    files = {"test.txt": "u a\n", "train.txt": "u c b\n"}
    videos = load(files, mapping={"train.txt": "histories", "test.txt": "histories"})
    assert watched(videos) == [(0, "c"), (0, "b"), (0, "a")]


def test_rows_are_histories_only_while_every_source_says_so(load):
    assert load({"histories.txt": "u a b\n"}).histories
    assert load({"videos.csv": "video_id,title\na,A\n"}, update=True).histories
    with pytest.warns(DataWarning, match="no longer count as histories"):
        assert not load({"comments.csv": "video_id,user_id\nc,u\n"}, update=True).histories


def test_files_and_columns_under_a_users_own_names(tmp_path):
    files = {
        "ratings.csv": "id,Who,item,time,when\n1,u,a,x,2024\nid,Who,item,time,when\n2,u,b,y,2023\n",
        "deep/films.tsv": "id\tname\na\tCats\n",
        "links.csv": "not,the,kit's\n",
    }
    pairs = ["ratings.csv=comments", "deep/films.tsv=videos.csv", "links.csv=", "who=user_id"]
    pairs += ["item=video_id", "when=time", "films.tsv:id=video_id", "name=title"]
    words = ["import", "folder", fill(tmp_path / "in", files), "--to", tmp_path / "c"]
    words += [word for pair in pairs for word in ("--map", pair)]
    assert "--map nmae=title matches nothing" in vidrec_lab(*words, "--map", "nmae=title").stderr
    assert vidrec_lab(*words).exit_code == 0
    videos = Collection.open(tmp_path / "c")
    assert list(videos.videos["title"]) == ["Cats", ""] and videos.judged.empty
    assert list(videos.comments["time"].dt.year) == [2024, 2023]


@pytest.mark.parametrize("more", [("", ""), (",time", ",2023")])
def test_a_timestamp_is_the_time_unless_there_is_one(load, more):
    videos = load({"comments.csv": f"video_id,user_id,timestamp{more[0]}\na,u,2024{more[1]}\n"})
    assert videos.comments["time"][0].year == (2023 if more[0] else 2024)


@given(
    st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from([*"wxyz", "NA"])), max_size=25),
    st.integers(1, 3),
)
def test_the_k_core_against_plain_peeling(rows, k):
    pairs = {(video, user) for video, user in rows if user != "NA"}
    for _ in rows:
        degree = Counter(end for pair in pairs for end in pair)
        pairs = {pair for pair in pairs if min(degree[end] for end in pair) >= k}
    draft = Draft(comments=pd.DataFrame(rows, columns=["video_id", "user_id"], dtype=str))
    if pairs:
        kept = k_core(draft, k).comments.itertuples(index=False, name=None)
        assert list(kept) == [row for row in rows if row in pairs]
    else:
        with pytest.raises(InputError, match=f"no {k}-core"):
            k_core(draft, k)


def test_a_video_outside_the_core_leaves_every_table(load):
    files = {
        "histories.txt": "u a b c\nv a b\n",
        "videos.csv": "video_id\nc\nd\n",
        "links.csv": "source,target\nc,a\n",
        "features.csv": "video_id,x\na,1\nc,2\n",
        "ratings.csv": "query,video,rating\na,c,5\n",
        "c.mp4": "",
    }
    assert list(load(files, core=2).ids) == ["a", "b"]


def test_links_have_a_rank_only_where_the_table_gives_one(load):
    ranked = load({"links.csv": "source,target,position\na,b,1\n"})
    unranked = load({"links.csv": "source,target\na,b\n"}, overwrite=True)
    assert ranked.links_ranked and not Collection.open(unranked.folder).links_ranked
    assert ranked.fingerprint != unranked.fingerprint
    assert not load({"links.csv": "source,target,position\nb,a,1\n"}, update=True).links_ranked


def test_pictures_are_found_by_id_and_the_largest_stands(tmp_path, monkeypatch):
    files = {
        "videos.csv": "video_id,group\na,g1\nb.1,NA\ncut,g1\nhuge,\n",
        "T [x].info.json": {"id": "x", "extractor": "youtube"},
        "cut.png": "not a picture",
    }
    source = fill(tmp_path / "in", files)
    sides = {"posters/a.JPG": 8, "b.1.png": 8, "T [x].0.jpg": 8, "T [x].12.webp": 16}
    for name, side in (sides | {"logo.png": 8, "huge.png": 17}).items():
        picture(source / name, side)
    monkeypatch.setattr(assemble, "MAX_PIXELS", 256)
    with pytest.warns(DataWarning) as said:
        import_folder(source, tmp_path / "c")
    for cause in ("not imported: logo.png", "cut.png is left out", "huge.png is left out"):
        assert any(cause in str(warning.message) for warning in said)
    videos = Collection.open(tmp_path / "c")
    chosen = {"a": "posters/a.JPG", "b.1": "b.1.png", "x": "T [x].12.webp"}
    paths = videos.pictures.set_index("video_id")["path"]
    assert paths.to_dict() == {video: str(source / name) for video, name in chosen.items()}
    assert list(videos.videos["group"]) == ["g1", "", "g1", "", ""]
    picture(tmp_path / "later" / "cut.png")
    assert import_folder(tmp_path / "later", videos.folder, update=True).signals["image"] == 4


def test_an_imported_grade_never_passes_to_another_clip(tmp_path):
    source = fill(tmp_path / "in", {"ratings.csv": "query,video,rating\na,b,5\n"})
    write_clip(source / "b.mp4", (3,))
    import_folder(source, tmp_path / "c")
    write_clip(tmp_path / "later" / "b.mp4", (3,), seed=1)
    with pytest.raises(InputError, match="judgments about 'b', which now has another file"):
        import_folder(tmp_path / "later", tmp_path / "c", update=True)


def test_overwrite_mends_an_empty_manifest_and_keeps_the_key(load):
    files = {"histories.txt": "u a b\n"}
    before = load(files)
    (before.folder / "manifest.json").write_text("")
    assert "--overwrite" in vidrec_lab("info", before.folder).stderr
    assert load(files, overwrite=True).users.equals(before.users)
    assert len(list(before.folder.glob("tables-*"))) == 1


def test_info_counts_a_file_that_failed_or_moved(tmp_path):
    def fail(*_):
        raise MediaError("damaged halfway")

    for seed, name in enumerate(("good", "moved", "bad"), 50):
        write_clip(tmp_path / "in" / f"{name}.mp4", (3,), seed)
    videos = import_folder(tmp_path / "in", tmp_path / "c")
    failing = extraction.Extractor(**vars(keyframes()) | {"function": fail})
    extraction.extract(videos.subset(videos.rows(["bad"])), failing)
    (tmp_path / "in" / "moved.mp4").unlink()
    said = json.loads(vidrec_lab("info", videos.folder, "--json").stdout)
    assert (said["with_media"], said["failed_media"]) == (1, 2)
    assert said["problems"]["bad"] == "damaged halfway" and "was moved" in said["problems"]["moved"]
