import time

import pytest

from vidrec_lab import parallel


def test_each_item_is_done_once():
    found = parallel.each(abs, range(-50, 0), label="", jobs=2)
    assert sorted(found) == [(item, -item) for item in range(-50, 0)]


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_stopping_with_work_waiting_is_quiet(tmp_path):
    def slowly(item):
        time.sleep(0.05)
        (tmp_path / str(item)).touch()

    found = parallel.each(slowly, range(200), label="", jobs=2)
    next(found)
    found.close()
    assert 1 <= len(list(tmp_path.iterdir())) <= 4
