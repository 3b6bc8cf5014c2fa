"""Draw the demo's videos: shots of shapes that move over a drifting backdrop, to a beat."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection.media import audio
from vidrec_lab.collection.media.edits import EDITS, Clip
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.sources.demo.world import STORIES_PER_TOPIC

WIDTH, HEIGHT, RATE = 160, 96, 12
_STORY, _TOPIC, _OWN, _FILM, _STYLE = range(5)  # keep the random streams apart


def _scene(key: tuple[int, ...], tint: Array, times: Array) -> Iterator[Array]:
    """The same key always gives the same footage."""
    rng = np.random.default_rng(key)
    patches = tint + rng.normal(0, 25, 3) + rng.normal(0, rng.uniform(12, 50), (9, 15, 1))
    levels = np.clip(patches + rng.normal(0, 10, patches.shape), 10, 225).astype(np.uint8)
    backdrop = cv2.resize(levels, (2 * WIDTH, 2 * HEIGHT), interpolation=cv2.INTER_CUBIC)
    drift = rng.normal(0, rng.uniform(2, 14), 2)
    shapes = [
        (rng.uniform(0.1, 1.2, 2), rng.uniform(0, 7, 2), int(rng.integers(7, 22)), colour.tolist())
        for colour in rng.integers(0, 230, (rng.integers(1, 5), 3))
    ]
    middle = np.array([WIDTH, HEIGHT]) / 2
    for time in times:
        shift = np.column_stack([np.eye(2), drift * time - middle])
        frame = cv2.warpAffine(backdrop, shift, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
        for index, (speed, phase, size, colour) in enumerate(shapes):
            x, y = (middle * (1 + 0.8 * np.sin(speed * time + phase))).astype(int).tolist()
            if index % 2:
                cv2.rectangle(frame, (x - size, y - size), (x + size, y + size), colour, -1)
            else:
                cv2.circle(frame, (x, y), size, colour, -1, cv2.LINE_AA)
        cv2.putText(frame, "synthetic", (WIDTH - 48, HEIGHT - 4), 0, 0.3, (235, 235, 235), 1)
        yield frame


def render(film: tuple[int, int, int, dict[str, Path]]) -> None:
    """Write a video and its copies. Each shot is its story's footage, its topic's, or its own."""
    seed, index, story, files = film  # The files are by edit, with "" for the original.
    rng = np.random.default_rng([seed, _FILM, index])
    topic = story // STORIES_PER_TOPIC
    style = np.random.default_rng([seed, _STYLE, topic])
    tint, tempo, pitch = style.uniform(60, 180, 3), style.uniform(70, 170), style.uniform(200, 600)
    frames: list[Array] = []
    for shot in range(rng.integers(3, 6)):
        choices = [
            (_STORY, story, int(rng.integers(5))),
            (_TOPIC, topic, int(rng.integers(6))),
            (_OWN, index, shot),
        ]
        key = choices[rng.choice(3, p=[0.5, 0.2, 0.3])]
        times = rng.uniform(0, 0.3) + np.arange(rng.integers(26, 44)) / RATE
        frames += _scene((seed, *key), tint + rng.normal(0, 20, 3), times)
    clock = np.arange(len(frames) * audio.RATE // RATE) / audio.RATE
    beat = (clock * tempo * rng.lognormal(0, 0.12) / 60) % 1
    sound = 0.4 * np.exp(-6 * beat) * np.sin(2 * np.pi * pitch * rng.lognormal(0, 0.1) * clock)
    timed = [(number / RATE, frame) for number, frame in enumerate(frames)]
    original = Clip(lambda: iter(timed), sound, len(frames) / RATE, RATE)
    for edit, path in files.items():
        clip = EDITS[edit](original) if edit else original
        write_video(path, clip.frames(), clip.sound, audio.RATE, clip.rate)
