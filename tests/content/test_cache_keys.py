"""An edit never gets an old result, and neither does a damaged entry."""

import runpy
import subprocess
import sys

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import vidrec_lab as vl
from vidrec_lab.algorithms.zhou import measures
from vidrec_lab.recommenders import text
from vidrec_lab.support import provenance
from vidrec_lab.support.cache import cached
from vidrec_lab.support.own_code import key_of
from vidrec_lab.support.paths import cache_folder

STAGE = """
import numpy as np
from functools import partial
GAIN, WEIGHTS = 2, np.ones(3)
def helper(x, by=1): return np.abs(x) * by
def make(power):
    def stage(x, shift): return helper(x) ** power * GAIN + WEIGHTS.sum() + shift
    return partial(stage, shift=0)
stage = make(2)
"""


def stage_in(folder, source):
    (folder / "mine.py").write_text(source)
    return runpy.run_path(str(folder / "mine.py"))["stage"]


@pytest.mark.parametrize(
    "edit",
    [
        "stage.func.__globals__['GAIN'] = 3",
        "WEIGHTS[1] = 0",
        "stage = make(3)",
        "stage = partial(stage, shift=1)",
        "helper.__defaults__ = (2,)",
        "def helper(x, by=1): return np.sqrt(x) * by",
    ],
)
def test_a_key_follows_all_that_a_function_of_a_notebook_uses(edit):
    shell = InteractiveShell()

    def key_after(cell):
        shell.run_cell(cell).raise_error()
        return key_of(shell.user_ns["stage"])

    first = key_after(STAGE)
    assert key_after(edit) not in (first, None)
    assert key_after(STAGE) == first is not None


def test_two_functions_of_one_line_have_two_keys():
    one, other = (lambda x: x + 1), (lambda x: x + 2)
    assert None is not key_of(one) != key_of(other)


def test_a_file_that_was_saved_after_its_import_gives_no_key(tmp_path):
    stage = stage_in(tmp_path, STAGE)
    assert key_of(stage)
    (tmp_path / "mine.py").write_text(STAGE.replace("np.abs", "np.square"))
    assert key_of(stage) is None


@pytest.mark.parametrize(
    "source",
    [
        "import numpy as np\ndef stage(x): return np.load('weights.npy')",
        "from numpy import loadtxt as table\ndef stage(x): return table('w.txt')",
        "import numpy as np\ndef stage(x): return np.random.rand(3)",
        "def stage(x): return open('weights')",
        "def stage(x): return globals()['GAIN']",
        "import os\ndef stage(x): return os.environ['GAIN']",
        "def stage(x):\n    import helpers\n    return helpers.gain",
        "import vidrec_lab as vl\ndef stage(x): return vl.signatures('a.mp4')",
        "class Model: gain = 2\nmodel = Model()\ndef stage(x): return model.gain",
        "class Model:\n    def __call__(self, x): return x\nstage = Model()",
        "exec('def stage(x): return x')",
    ],
)
def test_what_cannot_be_known_has_no_key(source, tmp_path):
    assert key_of(stage_in(tmp_path, source)) is None


def test_only_a_known_describe_is_stored_and_an_edit_is_followed(small_demo, tmp_path):
    def values(body):
        stage = stage_in(tmp_path, f"import numpy as np\ndef stage(k): return {body}")
        videos = vl.Collection.open(small_demo.folder)
        found = vl.Content(describe=stage).fit(videos).series.values
        return found, len(list(cache_folder().glob("signatures/*/")))

    first, entries = values("k.blocks")
    assert values("k.blocks")[1] == entries
    doubled, more = values("2 * k.blocks")
    assert (doubled == 2 * first).all() and more == entries + 1
    for gain in (3, 4):
        np.save(tmp_path / "gain.npy", np.float32(gain))
        found, now = values(f"np.load({str(tmp_path / 'gain.npy')!r}) * k.blocks")
        assert (found == gain * first).all() and now == more


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: patch.setattr(text, "words_of", str.split),
        lambda patch: patch.setattr(measures, "kappa_j", measures.chamfer),
        lambda patch: patch.setattr(measures, "EXCERPT_POWER", 1.0),
        lambda patch: patch.setattr(
            provenance, "_STAMPS_AT_IMPORT", dict.fromkeys(provenance._FILES)
        ),
    ],
)
def test_nothing_is_cached_while_the_kit_differs_from_its_files(change, monkeypatch):
    def stored(value):
        return cached("test", "changed kit", lambda: {"x": np.array(value)})["x"]

    assert stored(1) == stored(2) == 1
    with monkeypatch.context() as patch:
        change(patch)
        assert (stored(3), stored(4)) == (3, 4)
    assert stored(5) == 1


def test_the_kit_is_known_with_all_of_it_imported():
    for module in provenance._FILES:
        __import__(module.removesuffix(".__init__"))
    assert [module for module in provenance._FILES if provenance.source_of(module) is None] == []


@pytest.mark.parametrize("place", [-1, 200, 22, 12, 3])
def test_a_changed_byte_in_a_cached_array_is_noticed(place):
    def stored():
        return cached(f"byte {place}", 1, lambda: {"x": np.arange(50)})["x"].tolist()

    stored()
    (path,) = cache_folder().glob(f"byte {place}/*/x.npy")
    content = bytearray(path.read_bytes())
    content[place] ^= 1
    path.write_bytes(content)
    assert stored() == list(range(50))


def test_a_cached_answer_imports_no_heavy_library(small_demo):
    vl.Content("text").fit(small_demo)
    script = (
        "import sys, vidrec_lab as vl; videos = vl.Collection.open(sys.argv[1]);"
        "vl.method('CSF', content='text').fit(videos).scores(videos.rows(videos.ids[:1]));"
        "print(*{'numba', 'cv2', 'av', 'sklearn', 'scipy.optimize'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", script, small_demo.folder]).strip()
