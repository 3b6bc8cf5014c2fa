"""One verdict for each claim, from its verdicts on several data sets."""

import pandas as pd

from vidrec_lab.evaluation.claims.rules import Verdict

RULE = (
    "A claim is contradicted if it is not reproduced on grade A evidence, or on grade B evidence in"
    " two independent, suitable data sets under every reasonable reading, and no evidence as good"
    " supports it. Where data sets disagree, it is inconclusive."
)
_DECIDED = (Verdict.SUPPORTED, Verdict.NOT_REPRODUCED)
_UNDECIDED = (Verdict.INCONCLUSIVE, Verdict.OBSERVATION, Verdict.NOT_TESTABLE, Verdict.NOT_RUN)


def _join(rows: pd.DataFrame) -> tuple[str, Verdict, str]:
    """The grade, the verdict and the reason for one claim."""
    decided = rows[rows["verdict"].isin(_DECIDED)]
    if decided.empty:
        verdict = next(one for one in _UNDECIDED if rows["verdict"].eq(one).any())
        rows = rows[rows["verdict"] == verdict]
        grade = rows["grade"].fillna("").min()
        return grade, verdict, _on(rows, verdict) if grade else "No data set could test it."
    grade = decided["grade"].min()
    decided = decided[decided["grade"] == grade]
    why = " ".join(_on(some, verdict) for verdict, some in decided.groupby("verdict", sort=False))
    if decided["verdict"].nunique() > 1:
        return grade, Verdict.INCONCLUSIVE, f"The data sets disagree. {why}"
    against = decided.loc[decided["can_contradict"].astype(str) == "True", "family"].nunique()
    if against >= (1 if grade == "A" else 2):
        return grade, Verdict.CONTRADICTED, why
    return grade, Verdict(decided["verdict"].iloc[0]), why


def _on(rows: pd.DataFrame, verdict: str) -> str:
    return f"{verdict.capitalize()} on {'; '.join(rows['data'].unique())}."


def overall(rows: pd.DataFrame) -> pd.DataFrame:
    """Join verdicts by `RULE`: a row for each claim, with `grade`, `verdict` and `measured`.

    `rows` are the verdict tables of several runs, with one more column: data sets that are not
    independent of each other have the same `family`. `measured` says which sets gave the verdict.
    """
    joined = [(claim, *_join(some)) for claim, some in rows.groupby("claim", sort=False)]
    table = pd.DataFrame(joined, columns=["claim", "grade", "verdict", "measured"])
    return table.assign(verdict=table["verdict"].map(str))
