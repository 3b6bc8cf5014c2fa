from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "real_data" in getattr(item, "fixturenames", ()) or item.get_closest_marker("browser"):
            item.add_marker(pytest.mark.slow)


def _empty_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIDREC_LAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


# The cache is keyed by content, so two files that render the same clip would see each other's
# signatures, depending on which worker ran what.
# The session's own cache keeps its fixtures out of the user's.
private_cache = pytest.fixture(_empty_cache, scope="session", autouse=True, name="private_cache")
file_cache = pytest.fixture(_empty_cache, scope="module", autouse=True, name="file_cache")


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real data is not beside this checkout")
    return REAL_DATA


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    from vidrec_lab.sources.demo import demo

    return demo(tmp_path_factory.mktemp("demo") / "demo", originals=36).folder


@pytest.fixture(scope="module")
def small_demo(demo_folder):
    """47 synthetic videos with every signal. Shared between tests, so never write to it.

    Each file opens it anew, since a collection remembers its fits as the cache does.
    """
    from vidrec_lab import Collection

    return Collection.open(demo_folder)
