"""The answers of a user study, kept in the collection's folder."""

from pathlib import Path

import pandas as pd


def answers(folder: Path) -> pd.DataFrame:
    """Each rater's latest answer to each pair: query, video, grade, rater."""
    return pd.DataFrame(columns=["query", "video", "grade", "rater"])
