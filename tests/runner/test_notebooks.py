"""What holds for every notebook: it is short, imports little, and its suggestions work."""

import ast
import re
import shutil

import nbformat
import pytest

from vidrec_lab.cli.runner.notebooks import find
from vidrec_lab.cli.runner.reproduce import reproduce

ALLOWED = ("vidrec_lab.algorithms.", "vidrec_lab.experiments.", "vidrec_lab.report.plots.")
SWAP_A_STAGE = ("content_measures", "omega_sweep", "k_sweep")
every_notebook = pytest.mark.parametrize("notebook", find(), ids=lambda one: one.name)


def suggestions(cells):
    assert cells[-1].source.startswith("## Try this")
    return re.findall(r"```python\n(.*?)```", cells[-1].source, re.DOTALL)


def imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (start + alias.name for alias in node.names)


@every_notebook
def test_a_notebook_keeps_its_limits(notebook):
    cells = nbformat.read(notebook.path, 4).cells
    code, blocks = [cell.source for cell in cells if cell.cell_type == "code"], suggestions(cells)
    lengths = [len(source.splitlines()) for source in code]
    assert max(lengths) <= 20 and sum(lengths) <= 100
    ours = {
        name for one in code + blocks for name in imports(one) if name.startswith("vidrec_lab.")
    }
    assert not [name for name in ours if not f"{name}.".startswith(ALLOWED)]
    assert 2 <= len(blocks) <= 3
    assert notebook.name not in SWAP_A_STAGE or any("def " in block for block in blocks)
    assert all(
        one.keys() <= notebook.defaults.keys() for one in notebook.defaults.get("variants", ())
    )


@pytest.mark.slow
@every_notebook
def test_a_notebook_runs_and_each_suggestion_shows_something(notebook, small_demo, tmp_path):
    longer = nbformat.read(notebook.path, 4)
    blocks = suggestions(longer.cells)
    longer.cells += map(nbformat.v4.new_code_cell, blocks)
    nbformat.write(longer, path := tmp_path / notebook.path.name)
    videos = shutil.copytree(small_demo.folder, tmp_path / "demo")
    run, outcomes = reproduce(videos, [str(path)], out=tmp_path / "run")
    assert outcomes[notebook.name].status == "done", outcomes
    assert "failed" not in [outcome.status for outcome in outcomes.values()], outcomes
    assert all(cell.outputs for cell in nbformat.read(run / path.name, 4).cells[-len(blocks) :])
