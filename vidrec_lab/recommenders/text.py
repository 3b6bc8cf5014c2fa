"""TF-IDF vectors of titles, descriptions and tags."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Arrays
from vidrec_lab.support.cache import cached

# Chinese and Japanese are written without spaces, so each of their characters is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# So are Thai, Lao, Burmese and Khmer, whose letters say too little alone; each pair is a word.
_PAIRED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_IS_PAIRED = re.compile(f"[{_PAIRED}]")


@cache
def _word() -> re.Pattern[str]:
    """`\\w` lacks combining marks, such as the vowels of Indian scripts."""
    below_emoji_selectors = map(chr, range(0xFE00))
    marks = "".join(c for c in below_emoji_selectors if unicodedata.category(c) in ("Mn", "Mc"))
    letter = f"[^\\W_{_UNSPACED}{_PAIRED}]"
    return re.compile(f"[{_UNSPACED}]|[{_PAIRED}]{{2,}}|{letter}(?:{letter}|[{marks}])+")


def words_of(text: str) -> list[str]:
    """A text's words, in lower case. A single letter is none."""
    words: list[str] = []
    for word in _word().findall(unicodedata.normalize("NFC", text.casefold())):
        words += map("".join, pairwise(word)) if _IS_PAIRED.match(word) else [word]
    return words


def tfidf(texts: Sequence[str], stem: bool = False, phrases: bool = False) -> sparse.csr_array:
    """One unit-length row per text, so a dot product is a cosine; an empty text gives zeros.

    `phrases` adds each pair of neighbouring words, and drops what only one text has (CSF+).
    """
    key = [stem, phrases, list(texts)]
    stored = cached("tfidf", key, lambda: _fit(texts, stem, phrases))
    parts = (stored["data"], stored["indices"], stored["indptr"])
    return sparse.csr_array(parts, shape=tuple(stored["shape"]))


def _fit(texts: Sequence[str], stem: bool, phrases: bool) -> Arrays:
    # These take a second to import, which a cached answer need not pay.
    import snowballstemmer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

    root = cache(snowballstemmer.stemmer("english").stemWord) if stem else str
    words = list(map(words_of, texts))
    documents = [[root(word) for word in text if word not in ENGLISH_STOP_WORDS] for text in words]
    if phrases:
        pairs = ([" ".join(pair) for pair in pairwise(text)] for text in words)
        documents = [single + double for single, double in zip(documents, pairs, strict=True)]
        holders = Counter(term for document in documents for term in set(document))
        documents = [[term for term in document if holders[term] > 1] for document in documents]
    if any(documents):
        vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32)
        matrix = vectorizer.fit_transform(documents).sorted_indices()
    else:
        matrix = sparse.csr_array((len(texts), 1), dtype=np.float32)
    shape = np.array(matrix.shape)
    return {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": shape}
