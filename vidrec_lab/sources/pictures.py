"""Choose and check each video's picture: a poster, cover or thumbnail."""

import warnings
from pathlib import Path

import pandas as pd
from PIL import Image

from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.media.decode import file_digest
from vidrec_lab.collection.schema import conform
from vidrec_lab.support import parallel

PICTURE_SUFFIXES = frozenset([".jpg", ".jpeg", ".png", ".webp"])
MAX_PIXELS = 64_000_000


def _pixels(path: Path) -> int | str:
    """The size of a picture that decodes, or why it does not."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=["JPEG", "PNG", "WEBP"]) as image,
        ):
            if (pixels := image.width * image.height) > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.draft(None, (64, 64))  # a JPEG then decodes at a fraction of its size
            image.load()
    except Image.DecompressionBombError:
        return f"has over {MAX_PIXELS:,} pixels, the limit"
    except (OSError, ValueError, SyntaxError):
        return "is not a whole JPEG, PNG or WebP picture"
    return int(pixels)


def inspect_pictures(files: dict[str, list[Path]]) -> pd.DataFrame:
    """The pictures table: for each video, the largest of its files that can be read."""
    rows = []
    for video in parallel.progress(sorted(files), label="Checking pictures"):
        sizes = {}
        for path in files[video]:
            if isinstance(size := _pixels(path), int):
                sizes[path] = size
            else:
                warn(f"{path} {size}, so it was not imported")
        if sizes:
            best = max(sizes, key=sizes.__getitem__)
            rows.append((video, str(best.resolve()), file_digest(best)))
    return conform("pictures", pd.DataFrame(rows, columns=["video_id", "path", "digest"]))
