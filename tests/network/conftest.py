import pytest


@pytest.fixture(scope="module", autouse=True)
def one_process():
    """These files are so small that starting workers would take longer than extracting them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        yield
