"""Pretrained models that turn pictures and sentences into vectors.

Each is used as its own library uses it. The two default models take shortcuts that were checked
against that. They need the `embed` extra, which is imported only when a model is used.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection.media.decode import file_digest
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.paths import user_path

PICTURE_MODEL = "facebook/dinov2-small"
SENTENCE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_PATCH, _PATCHES = 14, 12 * 9  # DINOv2 reads any size, and sees a picture in about this many
_WIDEST = 2.5  # a picture of a more extreme shape is squeezed to this one
_AT_ONCE = 16
# Their class token sums up the picture. The layer on top of it is often untrained.
_BY_FIRST_TOKEN = ("vit", "deit", "vit_msn")
# Weights in any other format are pickles, which can run code.
_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors", "*/model*.safetensors"]


@cache
def _download(name: str, revision: str) -> Path:
    """The folder of a model from the hub, which is named after its commit."""
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{name} is no folder, and huggingface.co gave none: {cause}") from error


@dataclass(frozen=True)
class Model:
    """A model on the Hugging Face hub or in a local folder, at one revision."""

    name: str
    revision: str

    @classmethod
    def named(cls, name: str) -> "Model":
        """The model in the folder `name`, or else `OWNER/MODEL[@REVISION]` on the hub."""
        if (folder := user_path(name)).is_dir():
            files = sorted({file for pattern in _FILES for file in folder.rglob(pattern)})
            return cls(str(folder.resolve()), digest([file_digest(file) for file in files]))
        name, _, revision = name.partition("@")
        return cls(name, _download(name, revision or "main").name)

    def folder(self) -> Path:
        local = Path(self.name)
        return local if local.is_absolute() else _download(self.name, self.revision)

    @property
    def note(self) -> str:
        """The model and revision, as a collection records them: a local path stays private."""
        name = Path(self.name).name if Path(self.name).is_absolute() else self.name
        return f"{name}@{self.revision}"


def device() -> Any:
    """The GPU if there is one, and else the CPU."""
    import torch

    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@contextmanager
def _using(model: Model, reads: str) -> Iterator[None]:
    """Run a model quietly, and name it if its library cannot."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # Chips with 16-bit products run the default models thrice as fast; cosines stay above 0.99.
    quick = model.name in (PICTURE_MODEL, SENTENCE_MODEL) and torch.cpu._is_avx512_bf16_supported()
    try:
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=quick):
            yield
    except Exception as error:  # A model of the wrong kind can fail in any way.
        cause = (str(error).strip() or repr(error)).splitlines()[0]
        raise InputError(f"{model.name} cannot be used as a model of {reads}: {cause}") from error


@lru_cache(maxsize=1)
def _picture_network(model: Model) -> tuple[Any, Any]:
    from transformers import AutoImageProcessor, AutoModel

    safe: Any = {"trust_remote_code": False, "use_safetensors": True, "dtype": "float32"}
    network, loading = AutoModel.from_pretrained(model.folder(), output_loading_info=True, **safe)
    if "image" not in network.input_modalities:
        raise ValueError(f"it is a {type(network).__name__}")
    if untrained := [key for key in loading["missing_keys"] if "pooler.dense" not in key]:
        raise ValueError(f"it has no weights for {min(untrained)}")
    processor = AutoImageProcessor.from_pretrained(model.folder(), trust_remote_code=False)
    return network.to(device()).eval(), processor


@lru_cache(maxsize=1)
def _sentence_network(model: Model) -> Any:
    from sentence_transformers import SentenceTransformer

    weights = {"use_safetensors": True, "dtype": "float32"}
    return SentenceTransformer(str(model.folder()), trust_remote_code=False, model_kwargs=weights)


def _unit(vectors: Any) -> Array:
    import torch

    return torch.nn.functional.normalize(vectors.flatten(1).float()).cpu().numpy()


def _small(picture: Image.Image) -> Image.Image:
    """The picture in whole patches, with its shape kept: under half of DINOv2's usual work."""
    aspect = np.clip(picture.width / picture.height, 1 / _WIDEST, _WIDEST)
    width, height = (_PATCH * round(np.sqrt(_PATCHES * side)) for side in (aspect, 1 / aspect))
    return picture.resize((width, height), Image.Resampling.BICUBIC)


def _pooled(network: Any, inputs: Any) -> Array:
    output = getattr(network, "get_image_features", network)(**inputs)  # CLIP and its kin have it
    if network.config.model_type in _BY_FIRST_TOKEN:
        return _unit(output.last_hidden_state[:, 0])
    if getattr(output, "pooler_output", None) is None:
        raise ValueError("it gives no vector for a whole picture")
    return _unit(output.pooler_output)


def encode_pictures(model: Model, frames: Sequence[Array]) -> Array:
    """A vector of unit length for each RGB frame, which has the shape (height, width, 3)."""
    pictures, options = list(map(Image.fromarray, frames)), {}
    if model.name == PICTURE_MODEL:
        pictures = list(map(_small, pictures))
        options = {"do_resize": False, "do_center_crop": False}
    vectors: dict[int, Array] = {}
    with _using(model, "image"):
        network, processor = _picture_network(model)
        for size in {picture.size for picture in pictures}:
            places = [at for at, picture in enumerate(pictures) if picture.size == size]
            for batch in np.array_split(places, -(-len(places) // _AT_ONCE)):
                inputs = processor([pictures[at] for at in batch], return_tensors="pt", **options)
                vectors.update(zip(batch, _pooled(network, inputs.to(device())), strict=True))
    return np.array([vectors[at] for at in range(len(frames))])


def encode_sentences(model: Model, texts: Sequence[str]) -> Array:
    """A vector of unit length for each text."""
    with _using(model, "text"):
        return _unit(_sentence_network(model).encode(list(texts), convert_to_tensor=True))
