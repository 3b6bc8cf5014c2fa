"""SR: recommend by shared users alone."""

from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms.zhou.jaccard import InvertedIndex
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Ranker, Searcher
from vidrec_lab.support.errors import Unsupported


def inverted_index(videos: Collection) -> InvertedIndex:
    if not videos.incidence.nnz:
        raise Unsupported(f"{videos.name} has no commenters or owners; use CR, or set omega=0")
    return videos.memo("inverted index", lambda: InvertedIndex(videos.incidence))


@dataclass(frozen=True, config=STRICT)
class Social:
    """The exact Jaccard overlap of two videos' owners and commenters (Zhou et al., Eq. 5).

    `social.jaccard.social_relevance` is the formula.
    """

    def fit(self, videos: Collection) -> Ranker:
        index = inverted_index(videos)
        return Searcher(index.jaccard, index.nearest)
