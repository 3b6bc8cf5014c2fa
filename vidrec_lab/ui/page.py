"""The rating form as a folder that opens in any browser, with no server."""

import shutil
import warnings
from pathlib import Path

import jinja2
from tqdm import tqdm

from vidrec_lab.collection import Collection
from vidrec_lab.errors import DataWarning, InputError, MediaError
from vidrec_lab.files import atomic_folder
from vidrec_lab.media import preview
from vidrec_lab.ui.widget import Json, assets

PAGE = "index.html"


def _with_media(videos: Collection, card: Json, stem: Path) -> Json:
    if not card["media"]:
        return card
    try:
        made = {
            "still": preview.still(videos, card["id"]),
            "clip": preview.clip(videos, card["id"]),
        }
    except MediaError as error:
        warnings.warn(f"{card['id']} shows as a title only: {error}", DataWarning, stacklevel=2)
        return card | {"media": False}
    stem.parent.mkdir(exist_ok=True)
    names = {"still": f"{stem.name}.jpg", "clip": f"{stem.name}.mp4"}
    for kind, name in names.items():
        shutil.copyfile(made[kind], stem.with_name(name))
    return card | {kind: f"{stem.parent.name}/{name}" for kind, name in names.items()}


def check_destination(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists; choose a new or empty folder for the page")


def write_page(videos: Collection, questions: Json, folder: Path) -> Path:
    """Write `index.html`, and a numbered thumbnail and clip for each video in `questions`."""
    check_destination(folder)
    with atomic_folder(folder) as partial:
        pending = tqdm(questions["cards"], desc="Preparing clips", delay=2, mininterval=2)
        cards = [
            _with_media(videos, card, partial / "media" / str(number))
            for number, card in enumerate(pending)
        ]
        page = jinja2.Template(assets("page.html"), autoescape=True).render(
            questions=questions | {"cards": cards},
            style=assets("common.css", "form.css"),
            script=assets("common.js", "form.js", "page.js"),
        )
        (partial / PAGE).write_text(page, encoding="utf-8")
    return folder / PAGE
