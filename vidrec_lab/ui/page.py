"""The rating form as a folder that opens in any browser, with no server."""

import shutil
import warnings
from pathlib import Path

import jinja2

from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import preview
from vidrec_lab.support.errors import DataWarning, InputError, MediaError
from vidrec_lab.support.files import atomic_folder, is_vacant
from vidrec_lab.support.parallel import progress
from vidrec_lab.ui.widget import Json, assets

PAGE = "index.html"


def _with_media(videos: Collection, card: Json, folder: Path, number: int) -> Json:
    """Write a video's still and clip into the folder, and give its card their addresses."""
    names = {"still": f"media/{number}.jpg", "clip": f"media/{number}.mp4"}
    written = dict.fromkeys(names, "")
    try:
        if card["still"]:
            shutil.copyfile(preview.still(videos, card["id"]), folder / names["still"])
            written["still"] = names["still"]
        if card["clip"]:
            preview.write_clip(videos, card["id"], folder / names["clip"])
            written["clip"] = names["clip"]
    except MediaError as error:
        warnings.warn(f"raters cannot watch {card['id']}: {error}", DataWarning, stacklevel=2)
    return card | written


def check_destination(folder: Path) -> None:
    """Refuse a folder that holds anything."""
    if not is_vacant(folder):
        raise InputError(f"{folder} already exists; choose a new or empty folder for the page")


def _check_files(videos: Collection, cards: list[Json]) -> None:
    """Raters must see the very files that the lists were made from."""
    for card in progress(cards, label="Checking files"):
        for files in (preview.clip_files(videos), preview.picture_files(videos)):
            if card["id"] in files:
                preview.checked_file(files, card["id"])


def write_page(videos: Collection, questions: Json, folder: Path) -> Path:
    """Write `index.html`, and a numbered still and clip for each video in `questions`."""
    check_destination(folder)
    _check_files(videos, questions["cards"])
    with atomic_folder(folder) as partial:
        # The folder holds other people's videos, and may well lie in a repository.
        (partial / ".gitignore").write_text("*\n", encoding="utf-8")
        (partial / "media").mkdir()
        pending = enumerate(progress(questions["cards"], label="Preparing clips"))
        cards = [_with_media(videos, card, partial, number) for number, card in pending]
        page = jinja2.Template(assets("page.html"), autoescape=True).render(
            questions=questions | {"cards": cards},
            style=assets("common.css", "form.css"),
            script=assets("common.js", "pairs.js", "form.js", "page.js"),
        )
        (partial / PAGE).write_text(page, encoding="utf-8")
    return folder / PAGE
