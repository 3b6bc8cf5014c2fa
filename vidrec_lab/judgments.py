"""What counts as a good recommendation, and where that knowledge came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from vidrec_lab import ratings, trec
from vidrec_lab.arrays import Floats
from vidrec_lab.collection import Collection
from vidrec_lab.collection.schema import conform
from vidrec_lab.errors import InputError, Unsupported

WORST, BEST = 1.0, 5.0
HELD_OUT = "held-out"
PAPER_QUERIES = 10
# In order of preference, among those that have as many queries as the papers did.
ORIGINS = {
    "ratings": "raters' grades",
    "truth": "the generator's hidden truth (synthetic)",
    "copies": "known copies",
    "categories": "same category",
    HELD_OUT: "held-out comments",
}
MAX_QRELS = 20_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Judgments:
    """Grades from 1 to 5 for pairs of query and video; yes and no are 5 and 1.

    A pair without a grade is unjudged, unless the judgments are `complete`: then it is a 1.

    Example:
        judged = Judgments.by_category(videos).sample(500)
        vl.evaluate(vl.run(methods, videos, judged.queries), judged)
    """

    kind: str
    origin: str  # in words, for a caption
    queries: list[str]
    table: pd.DataFrame  # query, video, grade, rater, edit
    complete: bool = False
    labels: pd.Series | None = None  # category by video id, in place of a row per pair
    valid_for: str = ""  # the fingerprint of the only data that a run may have seen

    @classmethod
    def by_category(cls, videos: Collection) -> "Judgments":
        """Videos of the query's category are relevant; those with no category are unjudged."""
        labels = videos.videos.set_index("video_id")["category"]
        labels = labels[labels != ""]
        queries = list(labels.index[labels.duplicated(keep=False)])
        if not queries or labels.nunique() < 2:
            raise Unsupported(f"{videos.name} has no categories that tell its videos apart")
        return cls("categories", ORIGINS["categories"], queries, conform("judged"), labels=labels)

    @classmethod
    def stored(cls, videos: Collection, kind: str = "ratings") -> "Judgments":
        """A collection's `ratings` (imported, and from the study), `copies` or `truth`."""
        table = videos.judged[videos.judged["kind"] == kind]
        if kind == "ratings" and videos.folder is not None:
            table = pd.concat([table, conform("judged", ratings.answers(videos.folder))])
            named = table["rater"] != ""
            table = table[~(named & table.duplicated(["query", "video", "rater"], keep="last"))]
            table = table[table["query"].isin(videos.ids) & table["video"].isin(videos.ids)]
        if table.empty:
            raise Unsupported(f"{videos.name} has no judgments from {ORIGINS[kind]}")
        queries = sorted(set(table["query"]))
        return cls(kind, ORIGINS[kind], queries, table, complete=kind != "ratings")

    @classmethod
    def from_trec(
        cls, path: str | Path, best: float | None = None, complete: bool = False
    ) -> "Judgments":
        """Read qrels. Relevance 0 becomes grade 1, and `best` (default: the highest) grade 5.

        With `complete`, a pair that the file leaves out is irrelevant, and not unjudged.
        """
        table = trec.read(path, ("query", "iteration", "video", "relevance"), number="relevance")
        relevance = table["relevance"].clip(lower=0)
        best = best or max(float(relevance.max()), 1.0)
        if relevance.max() > best:
            raise InputError(f"{path} has a relevance above best={best:g}")
        table = conform("judged", table.assign(grade=WORST + (BEST - WORST) * relevance / best))
        return cls("ratings", Path(path).name, sorted(set(table["query"])), table, complete)

    def to_trec(self, path: str | Path) -> None:
        """Write qrels with relevance 0 to 4: the mean grade, rounded down, less one."""
        if self.labels is None:
            pairs = self.means.reset_index()
            pairs = pairs[pairs["query"].isin(self.queries)]
        elif len(self.queries) * len(self.labels) > MAX_QRELS:
            raise InputError(f"over {MAX_QRELS:,} lines of qrels; write a `sample` of the queries")
        else:
            pairs = pd.MultiIndex.from_product(
                [self.queries, self.labels.index], names=["query", "video"]
            ).to_frame(index=False)
            pairs = pairs[pairs["query"] != pairs["video"]]
            pairs["grade"] = self.grades(pairs["query"], pairs["video"])
        rows = pairs.itertuples(index=False)
        trec.write(path, ((query, 0, video, int(grade) - 1) for query, video, grade in rows))

    @cached_property
    def means(self) -> pd.Series:
        """The mean grade over raters, by query and video."""
        return self.table.groupby(["query", "video"])["grade"].mean()

    def grades(self, queries: Sequence[str], videos: Sequence[str]) -> Floats:
        """The grade of each pair; NaN where it is unjudged."""
        if self.labels is not None:
            codes = pd.Series(pd.factorize(self.labels)[0], index=self.labels.index)
            apart = codes.reindex(queries).to_numpy() - codes.reindex(videos).to_numpy()
            return np.where(np.isnan(apart), np.nan, np.where(apart == 0, BEST, WORST))
        found = self.means.reindex(pd.MultiIndex.from_arrays([queries, videos]))
        return np.asarray(found.fillna(WORST) if self.complete else found, dtype=float)

    def ideal(self, queries: Sequence[str], depth: int) -> Floats:
        """The `depth` best grades that each query could get, best first, padded with 1."""
        if self.labels is not None:
            others = self.labels.map(self.labels.value_counts()).reindex(queries).to_numpy() - 1
            return np.where(np.arange(depth) < others[:, None], BEST, WORST)
        ranked = self.means.sort_values(ascending=False).reset_index()
        place = ranked.groupby("query").cumcount().to_numpy()
        row = pd.Index(queries).get_indexer(ranked["query"])
        kept = (row >= 0) & (place < depth)
        best = np.full((len(queries), depth), WORST)
        best[row[kept], place[kept]] = ranked["grade"][kept]
        return best

    def sample(self, size: int, seed: int = 0) -> "Judgments":
        """The same judgments for at most `size` of the queries; 0 keeps them all."""
        if size < 0:
            raise InputError(f"the number of queries must be 0 (all) or more, not {size}")
        order = np.random.default_rng(seed).permutation(len(self.queries))[: size or None]
        return replace(self, queries=[self.queries[at] for at in np.sort(order)])

    def __repr__(self) -> str:
        return f"<Judgments from {self.origin}: {len(self.queries):,} queries>"


def _oldest_first(comments: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Equal times go by chance: by row, a file sorted by video would hide its last videos."""
    dated = comments.dropna(subset="time").sort_values(["user", "video"])
    return dated.sample(frac=1, random_state=seed).sort_values("time", kind="stable")


def hold_out(videos: Collection, seed: int = 0) -> tuple[Collection, Judgments]:
    """Hide each user's last video, and judge a list by whether it foresees one.

    The query is the video that the user commented on before. Where several users share a query,
    one is drawn, so each query counts once. Methods must run on the returned collection.

    Example:
        visible, judged = hold_out(videos)
        vl.evaluate(vl.run(methods, visible, judged.queries), judged)
    """
    comments = videos.comments
    timed = bool(comments["time"].notna().any())
    visits = _oldest_first(comments, seed) if timed else comments
    visits = visits.drop_duplicates(["user", "video"])
    visits = visits[visits["user"] != videos.videos["owner"].to_numpy()[visits["video"]]]
    before = visits.groupby("user")[["video", "time"]].shift()
    steps = visits.assign(query=before["video"], tied=before["time"] == visits["time"])
    last = steps.drop_duplicates("user", keep="last").dropna(subset="query")
    if last.empty:
        raise Unsupported(f"no user of {videos.name} commented on two videos")
    hidden_video = np.full(len(videos.users), -1)
    hidden_video[last["user"]] = last["video"]
    shown = comments[comments["video"] != hidden_video[comments["user"]]]
    visible = replace(
        videos,
        comments=conform("comments", shown),
        # A stored count would still include the hidden comments.
        videos=videos.videos.assign(comment_count=np.nan),
    )
    cases = last.sample(frac=1, random_state=seed).drop_duplicates("query").sort_values("query")
    pairs = {side: videos.ids[cases[side].astype(int)] for side in ("query", "video")}
    table = conform("judged", pd.DataFrame(pairs).assign(grade=BEST))
    origin = ORIGINS[HELD_OUT] + ("" if timed else ", in file order")
    if (tied := cases["tied"].mean()) >= 0.01:
        origin += f", {tied:.0%} of them in unknown order"
    seen = visible.blind.fingerprint
    return visible, Judgments(HELD_OUT, origin, list(table["query"]), table, True, valid_for=seen)


def judgments_of(videos: Collection, kind: str, seed: int = 0) -> tuple[Collection, Judgments]:
    """The judgments of one kind, and the collection that methods may see under them."""
    if kind not in ORIGINS:
        raise InputError(f"unknown judgments {kind!r}; choose from {', '.join(ORIGINS)}")
    if kind == HELD_OUT:
        return videos.memo((HELD_OUT, seed), lambda: hold_out(videos, seed))
    if kind == "categories":
        return videos, Judgments.by_category(videos)
    return videos, Judgments.stored(videos, kind)


def available_kinds(videos: Collection) -> list[str]:
    """The kinds of judgment that a collection can give, best first."""
    kinds = []
    for kind in ORIGINS:
        try:
            judgments_of(videos, kind)
        except Unsupported:
            continue
        kinds.append(kind)
    return kinds
