import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from vidrec_lab.collection.intake.repeats import add_comments
from vidrec_lab.collection.schema import conform

TIMES = ["2023-12-31T23:00", "2024-01-01T08:00", "2024-01-01T09:00", "2024-01-02T08:00"]
LETTERS = {None: 0, "year": 4, "month": 7, "day": 10, "exact": 16}
comments = st.lists(st.tuples(st.integers(0, 1), st.sampled_from(TIMES)), min_size=1, max_size=8)


def table(rows, precision):
    times = [pd.Timestamp(time[: LETTERS[precision]]) for _, time in rows]
    given = {"user": [user for user, _ in rows], "time": times, "time_precision": precision}
    return conform("comments", pd.DataFrame(given))


def ordered(rows):
    return rows.sort_values(["user", "time"], ignore_index=True)


@given(comments, st.sampled_from(list(LETTERS)), st.integers(0, 7))
def test_a_vaguer_copy_of_some_comments_changes_nothing(rows, precision, start):
    whole, part = table(rows, "exact"), table(rows[::-1][start % len(rows) :], precision)
    for first, second in ((whole, part), (part, whole)):
        joined = add_comments(first, second, ["video", "user"], "mark", 0)
        pd.testing.assert_frame_equal(ordered(joined), ordered(whole))
