import ast
import io
import json
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import vidrec_lab as vl
from vidrec_lab import cli
from vidrec_lab.cli.runner.notebooks import find
from vidrec_lab.experiments.support import NEEDS

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
CONDA_NAMES = {
    "py-opencv>=4.10=*headless*": "opencv-python-headless>=4.10.0.84",
    "matplotlib-base": "matplotlib",
    "jupyter_": "jupyter-",
}


def test_the_conda_environment_agrees_with_the_project():
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text("utf-8"))["dependencies"]
    renamed = {*conda, *pip["pip"]}
    for theirs, ours in CONDA_NAMES.items():
        renamed = {line.replace(theirs, ours) for line in renamed}
    others = {"git", "pip", "--editable .", f"python{PROJECT['requires-python']}"}
    assert renamed == set(PROJECT["dependencies"]) | others


def test_every_dependency_is_pinned_within_its_range():
    pins = [
        Requirement(line) for line in (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    ]
    extras = (line for lines in PROJECT["optional-dependencies"].values() for line in lines)
    for wanted in map(Requirement, [*PROJECT["dependencies"], *extras]):
        versions = [str(p.specifier)[2:] for p in pins if p.name == canonicalize_name(wanted.name)]
        assert versions or wanted.name == PROJECT["name"], wanted
        assert all(version in wanted.specifier for version in versions), wanted


def test_all_that_the_package_imports_is_declared():
    extras = PROJECT["optional-dependencies"]
    lines = [*PROJECT["dependencies"], *extras["cluster"], *extras["bench"], *extras["embed"]]
    lines += extras["rivals"]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    imported = set()
    for path in (ROOT / "vidrec_lab").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    owners = packages_distributions()
    for name in imported - sys.stdlib_module_names - {"vidrec_lab"}:
        assert declared & set(map(canonicalize_name, owners.get(name, [name]))), name


def test_output_to_a_file_is_utf8_whatever_the_code_page(monkeypatch):
    file = io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n")  # as on Windows
    monkeypatch.setattr(sys, "stdout", file)
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    monkeypatch.setattr(cli, "tool_folders", dict)
    monkeypatch.setattr(cli, "cli", lambda: print("ω,猫\r\n", end="", flush=True))
    cli.main()
    assert file.buffer.getvalue() == "ω,猫\r\n".encode()


def test_the_notebooks_are_stored_clean_and_take_the_runners_parameters():
    notebooks = find()
    assert [notebook.name for notebook in notebooks] == list(NEEDS)
    for notebook in notebooks:
        assert {"collection", "out", "seed"} <= set(notebook.defaults)
        assert not any(
            c.get("outputs") for c in json.loads(notebook.path.read_text("utf-8"))["cells"]
        )


@pytest.mark.parametrize("name", vl.__all__)
def test_each_public_name_is_documented(name):
    assert getattr(vl, name).__doc__
    assert f"vl.{name}" in (ROOT / "docs" / "api.md").read_text("utf-8")
