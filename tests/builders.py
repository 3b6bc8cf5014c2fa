"""Small collections and clips for tests."""

import json

import numpy as np
import pandas as pd
from click.testing import CliRunner
from nbformat import v4

from vidrec_lab.algorithms.arrays import offsets_of
from vidrec_lab.cli import cli
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.recommenders.series import Series
from vidrec_lab.sources.assemble import Draft, assemble


def collection_of(users_by_video, **columns):
    """A collection in memory from {video: its commenters}, and columns of `videos`."""
    videos = pd.DataFrame({"video_id": list(users_by_video), **columns})
    pairs = [(video, str(user)) for video, users in users_by_video.items() for user in users]
    comments = pd.DataFrame(pairs, columns=["video_id", "user_id"])
    return assemble(Draft(videos, comments), "test", b"key")


def fill(folder, files):
    """Write {name: content} into a folder. What is neither text nor bytes is written as JSON."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, str | bytes) else json.dumps(content)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def write_clip(path, shots=(20,), seed=0, rate=10):
    """A clip of drifting blocks, with this many frames in each shot."""
    rng = np.random.default_rng(seed)
    frames = []
    for length in shots:
        scene = np.kron(rng.integers(20, 220, (6, 16, 3)), np.ones((12, 12, 1))).astype(np.uint8)
        frames += [np.roll(scene, at // 2, axis=1)[:, :96] for at in range(length)]
    write_video(path, ((at / rate, frame) for at, frame in enumerate(frames)), rate=rate)
    return path


def vidrec_lab(*arguments):
    """Run the command line. An exception that would be a traceback fails the test."""
    return CliRunner().invoke(cli, [str(word) for word in arguments], catch_exceptions=False)


def random_series(lengths, seed=0):
    """Sorted signatures of widely varying size, with this many in each video."""
    rng, total = np.random.default_rng(seed), int(np.sum(lengths))
    values = np.sort(rng.laplace(size=(total, 64)) * rng.lognormal(0.5, 1, (total, 1)), axis=1)
    times, shots = np.zeros(total, np.float32), np.arange(total, dtype=np.int32) // 3
    key = f"random {list(lengths)} {seed}"
    return Series(values.astype(np.float32), offsets_of(lengths), times, shots, key)


def write_notebook(path, parameters, body):
    """A notebook of a user's own, in which `lab`, `pd` and `Path` are ready."""
    start = "from pathlib import Path\nimport pandas as pd\nimport vidrec_lab as vl\n"
    cells = [
        v4.new_code_cell(
            f'collection = ""\nout = ""\n{parameters}', metadata={"tags": ["parameters"]}
        ),
        v4.new_code_cell(f'{start}lab = vl.Lab("{path.stem}", collection, out)\n{body}'),
    ]
    path.write_text(v4.writes(v4.new_notebook(cells=cells)))
    return path
