"""The Simon Fraser University crawls of YouTube (Cheng, Dale and Liu): a video a line, in tabs."""

from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.sources.k_core import import_core
from vidrec_lab.sources.matching import files_in
from vidrec_lab.sources.microlens import named
from vidrec_lab.sources.tables import read_text
from vidrec_lab.support.errors import InputError

EPOCH = pd.Timestamp("2005-02-15")  # `age` counts the days from here to the upload
FIELDS = ("id", "uploader", "age", "category", "seconds", "views", "rate", "ratings", "comments")
NO_CATEGORY = "UNA"
MAX_AGE = 36_500


def read_sfu(path: Path) -> Draft:
    """One file of a crawl, the crawl's folder, or that folder's parent."""
    files = [path] if path.is_file() else named(files_in(path), r"\d+\.txt")
    if not files:
        raise InputError(f"{path} has no crawl files, which are named 0.txt, 1.txt and so on")
    if len(crawls := sorted({file.parent.name for file in files})) > 1:
        raise InputError(f"{path} holds several crawls ({', '.join(crawls)}); name one of them")
    rows = pd.concat(map(_read, files), ignore_index=True)
    # A line with an id alone is a page that failed to load; a later line may describe it.
    # The crawler met some videos twice, and the first description counts.
    described = rows.sort_values("bare", kind="stable").drop_duplicates("video_id").sort_index()
    if described["bare"].all():
        raise InputError(f"{path} describes no video; a crawl has tab-separated lines")
    related = described[described["related"] != ""].set_index("video_id")["related"]
    # Arrow's own lists keep the millions of links of a whole crawl out of Python.
    targets = related.astype(pd.ArrowDtype(pa.large_string())).str.split().explode()
    return Draft(described.drop(columns=["bare", "related"]), links=in_order(targets))


def _read(file: Path) -> pd.DataFrame:
    lines = pd.Series(read_text(file).split("\n"), dtype=str)
    # A spreadsheet may have quoted the fields, none of which has a quotation mark of its own.
    lines = lines.str.replace('"', "").str.rstrip()
    lines = lines[lines != ""]
    cells = lines.str.split("\t", n=len(FIELDS), expand=True).reindex(columns=range(10))
    cells = cells.astype(str).fillna("").set_axis([*FIELDS, "related"], axis=1)
    cells = cells.apply(lambda column: column.str.strip())

    def refuse(wrong: pd.Series, values: pd.Series, cause: str) -> None:
        if wrong.any():
            at = wrong.idxmax()
            raise InputError(f"{file}, line {at + 1}: {values[at][:40]!r} {cause}")

    def number(field: str) -> pd.Series:
        whole = (text := cells[field]).str.fullmatch(r"(-?[0-9]{1,15}(\.0)?)?")
        refuse(~whole, text, f"is no whole number of {field}")
        # The site reported a few counts below zero, which say nothing.
        return text.where(text.str.match("[0-9]")).astype(float)

    tabs = lines.str.count("\t")
    refuse(~cells["id"].str.fullmatch(r"[\w-]+"), lines, "does not start with an id and a tab")
    short = (tabs > 0) & (tabs < len(FIELDS) - 1)
    refuse(short, lines, f"is cut short; the fields are {', '.join(FIELDS)}")
    refuse((tabs > 0) & (cells["uploader"] + cells["category"] == ""), lines, "describes no video")
    age = number("age")
    refuse(age > MAX_AGE, cells["age"], f"is not an age in days since {EPOCH.date()}")
    columns = {
        "video_id": cells["id"],
        "owner": cells["uploader"],
        "category": cells["category"].mask(cells["category"].str.upper() == NO_CATEGORY, ""),
        # Age 0 marks an unknown date: the site took no uploads on its first day.
        "published": EPOCH + pd.to_timedelta(age.where(age > 0), unit="D"),
        "duration": number("seconds"),
        "views": number("views"),
        "comment_count": number("comments"),
        "related": cells["related"],
        "bare": tabs == 0,
    }
    return pd.DataFrame(columns)


def in_order(targets: pd.Series) -> pd.DataFrame:
    """The table of links for these targets, which are indexed by their source."""
    links = targets.astype(str).rename_axis("source").reset_index(name="target")
    return links.assign(position=links.groupby("source").cumcount() + 1)


import_sfu = partial(import_core, read_sfu)
