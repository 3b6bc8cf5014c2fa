import json
import re
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import vidrec_lab as vl
from vidrec_lab.experiments.support import NEEDS
from vidrec_lab.runner.notebooks import find

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
CONDA_NAMES = {"py-opencv": "opencv-python-headless", "matplotlib-base": "matplotlib"}


def test_the_conda_environment_agrees_with_the_project():
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    listed = {line.removesuffix("=*headless*") for line in [*conda, *pip["pip"]]}
    renamed = {re.sub(r"^[\w-]+", lambda m: CONDA_NAMES.get(m[0], m[0]), line) for line in listed}
    others = {"pip", "--editable .", f"python{PROJECT['requires-python']}"}
    assert renamed == set(PROJECT["dependencies"]) | others


def test_every_dependency_is_pinned_within_its_range():
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines()]
    extras = (line for lines in PROJECT["optional-dependencies"].values() for line in lines)
    for wanted in map(Requirement, [*PROJECT["dependencies"], *extras]):
        versions = [str(p.specifier)[2:] for p in pins if p.name == canonicalize_name(wanted.name)]
        assert versions or wanted.name == PROJECT["name"], wanted
        assert all(version in wanted.specifier for version in versions), wanted


def test_the_notebooks_are_stored_clean_and_take_the_runners_parameters():
    notebooks = find()
    assert [notebook.name for notebook in notebooks] == list(NEEDS)
    for notebook in notebooks:
        assert {"collection", "out", "seed"} <= set(notebook.defaults)
        assert not any(c.get("outputs") for c in json.loads(notebook.path.read_text())["cells"])


@pytest.mark.parametrize("name", vl.__all__)
def test_each_public_name_is_documented(name):
    assert getattr(vl, name).__doc__
    assert f"vl.{name}" in (ROOT / "docs" / "api.md").read_text()


def test_links_in_the_docs_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("results/*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
