"""SR: recommend by shared users alone."""

from typing import Annotated

from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.zhou import jaccard
from vidrec_lab.collection import Collection
from vidrec_lab.fast.overlap import nearest
from vidrec_lab.fast.tested import stands_in
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.base import STRICT, Lists, Ranker, Searcher
from vidrec_lab.support.errors import Unsupported
from vidrec_lab.support.stages import Stage, checked, function_of, one_of

_WORTH_A_KERNEL = 16  # queries; fewer are answered sooner than Numba loads


def inverted_index(videos: Collection) -> jaccard.InvertedIndex:
    if not videos.incidence.nnz:
        raise Unsupported(f"{videos.name} has no commenters or owners; use CR, or set omega=0")
    return videos.memo("inverted index", lambda: jaccard.InvertedIndex(videos.incidence))


@dataclass(frozen=True, config=STRICT)
class Social:
    """The exact overlap of two videos' owners and commenters (Zhou et al., Eq. 5).

    Args:
        overlap: "jaccard", which is `algorithms.zhou.jaccard.social_relevance`, or a function like
            it. That gets the numbers of shared users, of shape (queries, videos), of each query's
            users, (queries, 1), and of each video's, (videos,), which may be 0. It returns a
            relevance of shape (queries, videos).

    >>> def dice(shared, query_users, video_users):
    ...     return 2 * shared / (query_users + video_users).clip(1)
    >>> Social(overlap=dice).overlap is dice
    True
    """

    overlap: Annotated[Stage, one_of("jaccard")] = "jaccard"

    def fit(self, videos: Collection) -> Ranker:
        return self.on(inverted_index(videos))

    def on(self, index: jaccard.InvertedIndex) -> Ranker:
        """The ranker for any matrix of videos by users."""
        overlap = function_of(self.overlap, {"jaccard": jaccard.social_relevance})

        def scores(queries: Ints) -> Floats:
            shape = len(queries), len(index.sizes)
            return checked("overlap", overlap, index.relevance(queries, overlap), shape)

        def top(queries: Ints, k: int) -> Lists:
            if is_fast and len(queries) >= _WORTH_A_KERNEL:
                return nearest(index, queries, k)
            return best_rows(scores(queries), queries, k)

        is_fast = stands_in(overlap, "zhou.jaccard.social_relevance@f68ae7cb722c")
        return Searcher(scores, top)
