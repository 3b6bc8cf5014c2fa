import os
import shutil
import subprocess

import pytest


@pytest.fixture
def tool():
    """Run a program and return what it prints. Outside CI, a missing program skips the test."""

    def run(name, *arguments, cwd=None):
        if not shutil.which(name) and not os.environ.get("CI"):
            pytest.skip(f"{name} is not installed")
        done = subprocess.run(
            [name, *arguments], cwd=cwd, capture_output=True, text=True, errors="replace"
        )
        assert done.returncode == 0, done.stdout[-2000:]
        return done.stdout

    return run


@pytest.fixture
def typeset(tool):
    """Compile a LaTeX file, check that all of it fits the page, and return its text."""

    def compiled(path):
        log = tool(
            "pdflatex", "-halt-on-error", "-interaction=nonstopmode", path.name, cwd=path.parent
        )
        assert "Overfull" not in log and "too large" not in log
        return tool("pdftotext", path.with_suffix(".pdf"), "-")

    return compiled
