"""Pretrained models that turn pictures and sentences into vectors.

They need the `embed` extra, which is imported only when a model is used.
"""

import inspect
import json
from collections import defaultdict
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
from vidrec_lab.recommenders.plus.embedding import unit_rows
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.paths import user_path

PIXELS = 168 * 126  # a picture is scaled to about this area
TOKENS = 128  # a longer text is cut here
_WIDEST = 2.5  # a picture of a more extreme shape is squeezed to this one
_AT_ONCE = 32
# Weights in any other format are pickles, which can run code.
_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]


@cache
def _download(name: str, revision: str) -> Path:
    """The folder of a model from the hub, which is named after its commit."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import tqdm

    class Bar(tqdm):
        """Shown only where there is something to wait for."""

        def __init__(self, *args: Any, **look: Any) -> None:
            super().__init__(*args, **look | {"delay": 2, "leave": False})

    try:
        found = snapshot_download(name, revision=revision, allow_patterns=_FILES, tqdm_class=Bar)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{name} is no folder, and huggingface.co gave none: {cause}") from error
    return Path(found)


@dataclass(frozen=True)
class Model:
    """A model on the Hugging Face hub or in a local folder, at one revision."""

    name: str
    revision: str

    @classmethod
    def named(cls, name: str) -> "Model":
        """The model in the folder `name`, or else `OWNER/MODEL[@REVISION]` on the hub."""
        if (folder := user_path(name)).is_dir():
            files = sorted(file for pattern in _FILES for file in folder.rglob(pattern))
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


@lru_cache(maxsize=1)
def _load(model: Model, reads: str) -> tuple[Any, Any]:
    """The network, and the tokenizer or image processor that prepares what it `reads`."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    preparer = transformers.AutoTokenizer if reads == "text" else transformers.AutoImageProcessor
    folder = model.folder()
    try:
        network = transformers.AutoModel.from_pretrained(
            folder, use_safetensors=True, dtype=torch.float32
        )
        if reads not in np.atleast_1d(network.input_modalities):
            raise ValueError(f"it is a {type(network).__name__}")
        return network.to(device()).eval(), preparer.from_pretrained(folder)
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{model.name} cannot be used as a model of {reads}: {cause}") from error


@contextmanager
def _inference() -> Iterator[None]:
    """Multiply at the lower precision that newer chips are fast at; cosines move by about 1e-4."""
    import torch

    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("medium")
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_float32_matmul_precision(before)


def _unit(vectors: Any) -> Array:
    return unit_rows(vectors.float().cpu().numpy())


def _vision(model: Model) -> tuple[Any, Any]:
    network, processor = _load(model, "image")
    return getattr(network, "vision_model", network), processor


def scaled(model: Model, frame: Array) -> Array:
    """The frame at about `PIXELS`, in whole patches of the model, with its shape kept."""
    patch = getattr(_vision(model)[0].config, "patch_size", 16)
    aspect = np.clip(frame.shape[1] / frame.shape[0], 1 / _WIDEST, _WIDEST)
    width, height = (patch * round(np.sqrt(PIXELS * side) / patch) for side in (aspect, 1 / aspect))
    return np.asarray(Image.fromarray(frame).resize((width, height), Image.Resampling.BICUBIC))


@_inference()
def encode_pictures(model: Model, frames: Sequence[Array]) -> Array:
    """A vector of unit length for each `scaled` RGB frame, of shape (height, width, 3)."""
    network, processor = _vision(model)
    any_size = {"interpolate_pos_encoding"} & set(inspect.signature(network.forward).parameters)
    by_shape = defaultdict(list)
    for at, frame in enumerate(frames):
        by_shape[frame.shape].append(at)
    vectors: dict[int, Array] = {}
    for places in by_shape.values():
        for start in range(0, len(places), _AT_ONCE):
            batch = places[start : start + _AT_ONCE]
            pictures = [Image.fromarray(frames[at]) for at in batch]
            inputs = processor(pictures, do_resize=False, do_center_crop=False, return_tensors="pt")
            output = network(inputs["pixel_values"].to(device()), **dict.fromkeys(any_size, True))
            # A transformer's first token sums up the picture; its pooler may be untrained.
            tokens = output.last_hidden_state
            pooled = tokens[:, 0] if tokens.ndim == 3 else tokens.mean(dim=(2, 3))
            vectors.update(zip(batch, _unit(pooled), strict=True))
    return np.array([vectors[at] for at in range(len(frames))])


@_inference()
def encode_sentences(model: Model, texts: Sequence[str]) -> Array:
    """A vector of unit length for each text. Texts of like length waste the least on padding."""
    network, tokenizer = _load(model, "text")
    pooling = model.folder() / "1_Pooling" / "config.json"
    first = pooling.exists() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
    vectors = []
    for start in range(0, len(texts), _AT_ONCE):
        batch = list(texts[start : start + _AT_ONCE])
        inputs = tokenizer(
            batch, padding=True, truncation=True, max_length=TOKENS, return_tensors="pt"
        ).to(device())
        tokens = network(**inputs).last_hidden_state
        summed = (tokens * inputs["attention_mask"][:, :, None]).sum(dim=1)
        vectors.append(_unit(tokens[:, 0] if first else summed))
    return np.concatenate(vectors)
