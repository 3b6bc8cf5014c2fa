import csv
import gzip

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidrec_lab import InputError
from vidrec_lab.collection.intake.numbers import counts, numbers, seconds
from vidrec_lab.collection.intake.times import times
from vidrec_lab.sources import tables
from vidrec_lab.sources.tables import Column, read_ids
from vidrec_lab.support.errors import DataWarning

IDS = ["NA", "null", "007", "12345678e10", "-aB3dEfGh1k", "nan", "True", "1.0"]
PLAIN = "video_id,user_id\n" + "".join(f"{id_},{id_}\n" for id_ in IDS)
SAVED = {
    "plain": PLAIN,
    "bom": "\ufeff" + PLAIN,
    "semicolons": "sep=;\n" + PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "title": 'My "comments, 2024\n\n' + PLAIN,
    "empty rows": PLAIN.replace("\n", "\n\n,\n  \n"),
    "headers": PLAIN.replace("video_id,user_id", " Video ID ,userId"),
    "fenced": f"```csv\n{PLAIN}```\n",
    "spaces": PLAIN.replace(",", " , "),
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "joined files": PLAIN.replace("007,007\n", "007,007\n\ufeffVideo ID,user_id\n"),
}


def read_table(path, required, optional=()):
    return tables.read_sheet(path, required, optional).cells.reset_index(drop=True)


def read(tmp_path, text, name="t.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(tmp_path / name, ["video_id", "user_id"], ["time"])


def column(*cells, separator=","):
    return Column("t.csv", "x", pd.Series(cells, range(2, len(cells) + 2), dtype=str), separator)


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, how):
    assert read(tmp_path, SAVED[how]).to_dict("list") == {"video_id": IDS, "user_id": IDS}


def test_gzip_and_a_header_alone(tmp_path):
    assert list(read(tmp_path, gzip.compress(PLAIN.encode()), "t.csv.gz")["user_id"]) == IDS
    assert read(tmp_path, "video_id,user_id").empty


CELL = st.text(' ,;\t"\nxé#', max_size=6).map(lambda text: f"a{text}z")


@pytest.mark.filterwarnings("ignore:.*seems to hold whole rows")
@given(st.lists(st.tuples(CELL, CELL), max_size=5), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(tmp_path, rows, separator):
    with (tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("a", "b"), *rows])
    assert (
        list(read_table(tmp_path / "t.csv", ["a"], None).itertuples(index=False, name=None)) == rows
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("video_id;who\n", "no column user_id.*video_id, who"),
        ("video_id,user_id,User ID\n", "two columns named user_id"),
        ("T\nvideo_id,user_id\n\na,b,c\n", "row 4: has more cells"),
        ("T\nvideo_id,user_id\n\na,b,,d,e\n", "row 4: has more cells"),
        ("video_id,user_id\na,b,,d,e\n", "row 2: has more cells"),
        ('video_id,user_id\na,b\nc,"d\ne,f\n', "row 3: a quote"),
        ('video_id,user_id,time\na,"u,2024', "row 2: a quote"),
        ('video_id,user_id,x,y\na,u,"So" true,"open\nb,v,5",\n', "row 2: a quote"),
        ('T\nvideo_id,user_id\na,"b\nb"\nc,"d\ne,f\ng,5" h\n', "row 4: a quote is left open"),
        ("video_id,user_id,text\na,u,nice\rcall 555\n", "row 3: has too few cells"),
        ("video_id,user_id,text,time\na,u,so\nvery nice,2024\n", "row 3: is short, and starts"),
        ("video_id,user_id\na,u\nvideo_id;user_id\nb;v\n", "row 3: has too few cells"),
        ("video_id,user_id\na,u\nuser_id,video_id\nv,b\n", "row 3: is a second header"),
        ("video_id,user_id,time\na,u,1\nvideo_id,user_id\n", "row 3: is a second header"),
        (PLAIN.encode("utf-16"), "CSV UTF-8"),
        ((PLAIN * 999 + "é,é\n").encode("cp1252"), "CSV UTF-8"),
    ],
    ids=range(17),
)
def test_a_broken_table_gets_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_stray_quote_that_takes_no_row_is_harmless(tmp_path):
    table = read(tmp_path, 'video_id,user_id,text\na,u,"So" true\nb,v,"two\nlines"\nc,w,5"\n')
    assert list(table["user_id"]) == ["u", "v", "w"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("video_id;;\nabc;;\nd;;\n", ["abc", "d"]),
        ("\tvideo_id\n0\tabc\n", ["abc"]),
        ("video_id,title,views\na,One,5\nb\nc,Three\n\n", ["a", "b", "c"]),
        ("video_id,title\nmy cat,One\nmy dog\n", ["my cat", "my dog"]),
        ("video_id,title,views\nmy cat,One\nmy dog,Two\n", ["my cat", "my dog"]),
        ("video_id,title\ntitle,One\n", ["title"]),
    ],
)
def test_spare_separators_and_rows_that_end_early(tmp_path, text, ids):
    (tmp_path / "t.csv").write_text(text)
    assert list(read_table(tmp_path / "t.csv", ["video_id"])["video_id"]) == ids


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('video_id\tuser_id\na\t"u\nb\tv\nc\t12"\n', "row 2: a quoted cell seems to hold"),
        ("video_id,user_id,text,time\na,u,so\nnice,2024\n", "row 3: is short, and may be the end"),
    ],
)
def test_rows_that_read_two_ways_are_named(tmp_path, text, message):
    with pytest.warns(DataWarning, match=message):
        read(tmp_path, text)


def test_a_cut_gzip_and_the_limits(tmp_path, monkeypatch):
    packed = gzip.compress(PLAIN.encode() * 500)
    with pytest.raises(InputError, match="not a whole gzip"):
        read(tmp_path, packed[:-20], "t.csv.gz")
    monkeypatch.setattr(tables, "MAX_LINES", 100)
    with pytest.raises(InputError, match="over 100 lines"):
        read(tmp_path, packed, "t.csv.gz")
    monkeypatch.setattr(tables, "MAX_BYTES", 2 * len(packed))
    with pytest.raises(InputError, match="GiB, the limit"):
        read(tmp_path, packed, "t.csv.gz")


def test_a_list_of_ids(tmp_path):
    (tmp_path / "q").write_bytes(("\ufeff" + " \r\n\r\n".join(IDS)).encode())
    assert read_ids(tmp_path / "q") == IDS
    (tmp_path / "q").write_text("a\n\n#NAME?\n")
    with pytest.raises(InputError, match="row 3"):
        read_ids(tmp_path / "q")
    (tmp_path / "q").write_text(" \n")
    with pytest.raises(InputError, match="q is empty"):
        read_ids(tmp_path / "q")


@pytest.mark.parametrize(
    ("cell", "time", "precision"),
    [
        ("2024-02-13T14:30:00Z", "2024-02-13 14:30", "exact"),
        ("2024-02-13 16:30:00+02:00", "2024-02-13 14:30", "exact"),
        ("2024-02-13 14:30:00 UTC", "2024-02-13 14:30", "exact"),
        ("1707834600", "2024-02-13 14:30", "exact"),
        ("1707834600.0", "2024-02-13 14:30", "exact"),
        ("1707834600123", "2024-02-13 14:30:00.123", "exact"),
        ("1707834600000000000", "2024-02-13 14:30", "exact"),
        ("2/13/2024 2:30 PM", "2024-02-13 14:30", "exact"),
        ("Feb 13, 2024, 2:30\u202fPM", "2024-02-13 14:30", "exact"),
        ("2/13/2024\u00a012:30\u00a0AM", "2024-02-13 00:30", "exact"),
        ("13/02/24 14:30", "2024-02-13 14:30", "exact"),
        ("Tue, 13 Feb 2024 15:30:00 GMT+0100", "2024-02-13 14:30", "exact"),
        ("20240213", "2024-02-13", "day"),
        ("2024/2/1", "2024-02-01", "day"),
        ("01.02.2024", "2024-02-01", "day"),
        ("1-Feb-24", "2024-02-01", "day"),
        ("February 1, 2024", "2024-02-01", "day"),
        ("2024-02", "2024-02-01", "month"),
        ("Feb 2024", "2024-02-01", "month"),
        ("2024", "2024-01-01", "year"),
    ],
)
def test_times(cell, time, precision):
    found, precisions = times(column("", cell, "N/A"))
    assert (found[3], precisions[3], found.count()) == (pd.Timestamp(time), precision, 1)


def test_one_clear_date_settles_the_order_of_day_and_month():
    assert times(column("01/02/2024", "13/02/2024"))[0][2].month == 2
    assert times(column("01/02/2024", "02/13/2024"))[0][2].month == 1
    with pytest.raises(InputError, match="row 3: x '01/02/2024' is ambiguous"):
        times(column("01/01/2024", "01/02/2024"))
    with pytest.raises(InputError, match=r"row 3.*month first"):
        times(column("13/02/2024", "02/13/2024"))
    with pytest.raises(InputError, match="the year may come first or last"):
        times(column("24-02-13"))


@pytest.mark.parametrize(
    "cell",
    [
        "2 years ago",
        "45123",
        "2024-02-30",
        "13:30",
        "1.7E+12",
        "Feb 3",
        "now",
        "202402131430",
        "2024-02-01 25:00",
    ],
)
def test_what_is_no_date_is_refused(cell):
    with pytest.raises(InputError, match=r"row 2.*is not a date"):
        times(column(cell))


def test_numbers():
    assert list(numbers(column("1.5", "1e3", "1,234.5"))) == [1.5, 1000, 1234.5]
    assert list(numbers(column("1,5", "1.234,5", separator=";"))) == [1.5, 1234.5]
    assert list(counts(column("1,234", "5", "1 000 000"))) == [1234, 5, 1e6]
    assert list(counts(column("1.234", "12.000"))) == [1234, 12000]
    assert list(counts(column("5.0", "1200.0"))) == [5, 1200]
    assert list(seconds(column("3:25", "1:00:01", "PT3M", "2.5"))) == [205, 3601, 180, 2.5]
    assert list(seconds(column("P0D", "P1DT1S", "0 days 00:03:25"))) == [0, 86_401, 205]
    for cells in (["1,234"], ["1.5", "2,5"], ["many"], ["inf"], ["\uff11"], ["1e999"]):
        with pytest.raises(InputError, match="row"):
            numbers(column(*cells))
    with pytest.raises(InputError, match="thousands"):
        counts(column("12.000", "7"))
