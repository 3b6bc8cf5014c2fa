"""TF-IDF vectors of titles, descriptions and tags."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import snowballstemmer
from scipy import sparse

from vidrec_lab.arrays import Arrays
from vidrec_lab.cache import cached

VERSION = 1
# Chinese and Japanese are written without spaces, so each of their characters is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]{{2,}}")


def tfidf(texts: Sequence[str], stem: bool = False) -> sparse.csr_array:
    """One unit-length row per text, so a dot product is a cosine; an empty text gives zeros."""
    stored = cached("tfidf", [VERSION, stem, list(texts)], lambda: _fit(texts, stem))
    parts = (stored["data"], stored["indices"], stored["indptr"])
    return sparse.csr_array(parts, shape=tuple(stored["shape"]))


def _fit(texts: Sequence[str], stem: bool) -> Arrays:
    # scikit-learn takes a second to import, which a cached answer need not pay.
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

    root = cache(snowballstemmer.stemmer("english").stemWord) if stem else str
    documents = [
        [root(word) for word in _WORD.findall(text.casefold()) if word not in ENGLISH_STOP_WORDS]
        for text in texts
    ]
    if any(documents):
        vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32)
        matrix = vectorizer.fit_transform(documents).sorted_indices()
    else:
        matrix = sparse.csr_array((len(texts), 1), dtype=np.float32)
    shape = np.array(matrix.shape)
    return {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": shape}
