import os
import subprocess
import sys
import zipfile
from pathlib import Path

from builders import collection_of
from hatchling.builders.wheel import WheelBuilder


def test_the_wheel_runs_outside_the_checkout_and_writes_only_where_it_should(tmp_path):
    root = Path(__file__).resolve().parents[2]
    (wheel,) = WheelBuilder(str(root)).build(directory=str(tmp_path), versions=["standard"])
    site, home, work = (tmp_path / name for name in ("site", "home", "work"))
    zipfile.ZipFile(wheel).extractall(site)
    shipped = set(site.rglob("*"))
    home.mkdir()
    collection_of({"a": "xy", "b": "y"}, title=["red", "red fox"]).save(work / "c")
    env = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "VIDREC"))}
    env |= {"HOME": str(home), "PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    program = (
        f"from vidrec_lab import cli; assert cli.__file__.startswith({str(site)!r}); cli.main()"
    )
    for arguments in (["reproduce", "c", "--only", "quickstart", "--out", "run"], ["init"]):
        subprocess.run([sys.executable, "-c", program, *arguments], cwd=work, env=env, check=True)
    assert (work / "run" / "quickstart" / "list.tex").exists()
    assert len(list(work.glob("notebooks/*.ipynb"))) == len(list(root.glob("notebooks/*.ipynb")))
    assert set(site.rglob("*")) == shipped
    assert all("vidrec-lab" in path.parts for path in home.rglob("*") if path.is_file())
