"""Time the explorer's controls, and what the kit adds to a user's own stage.

    python results/controls.py COLLECTION [COLLECTION ...]

The figures are printed as Markdown tables. A control's is the median of five turns, and a stage's
is that of a second run, so neither includes compiling or the extraction of keyframes.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

import vidrec_lab as vl
from vidrec_lab.support.threads import threads

REPEATS, QUERIES, MOST_ADDED = 5, 100, 0.2


def _median_seconds(action: Callable[[int], object]) -> float:
    seconds = []
    for turn in range(REPEATS):
        started = time.perf_counter()
        action(turn)
        seconds.append(time.perf_counter() - started)
    return float(np.median(seconds))


def controls(videos: vl.Collection) -> dict[str, float]:
    """The seconds from each action until the kernel has every column's answer."""
    explorer, ids = vl.explore(videos), np.random.default_rng(0).permutation(videos.ids)
    column = explorer.lists()["method"].iloc[0]
    calls, words = explorer._calls, " ".join(videos.texts[:50]).split() or list(ids)

    def moved(name: str, values: Any) -> Callable[[int], object]:
        return lambda turn: (setattr(explorer, name, values[turn]), explorer.lists())

    actions = {
        "Open": lambda _: vl.explore(videos).lists(),
        "Click a video": moved("video", ids.tolist()),
        "Move ω": moved("omega", [0.1, 0.2, 0.3, 0.4, 0.5]),
        "Move k": moved("k", [21, 32, 43, 54, 65]),
        "Search": lambda turn: calls["find"](words[turn][:2], 0, 24),
        "Ask why": lambda turn: calls["why"](ids[-1 - turn], column),
    }
    return {name: _median_seconds(action) for name, action in actions.items()}


def colours(keyframes: vl.Keyframes) -> Any:
    return keyframes.pictures.mean(axis=(1, 2))


def euclidean(first: Any, second: Any) -> Any:
    return np.sqrt(((first[:, None] - second) ** 2).mean(axis=2))


def matched(distances: Any) -> Any:
    similar = 1 / (1 + distances)
    return similar[linear_sum_assignment(similar, maximize=True)].sum() / max(similar.shape)


def dice(shared: Any, query_users: Any, video_users: Any) -> Any:
    return 2 * shared / (query_users + video_users).clip(1)


def geometric(content: Any, social: Any) -> Any:
    return np.sqrt(content.clip(min=0) * social)


def stages(videos: vl.Collection) -> Iterator[tuple[str, float, float]]:
    """For each stage, the seconds within the user's function, and in all of `vl.run`."""
    inside = 0.0

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        def stage(*arguments: Any) -> Any:
            nonlocal inside
            started = time.perf_counter()
            found = function(*arguments)
            inside += time.perf_counter() - started
            return found

        return stage

    methods: dict[str, Any] = {}
    if videos.mostly("cuboid"):
        own = {"describe": colours, "distance": euclidean, "measure": matched}
        methods |= {name: vl.Content(**{name: timed(one)}) for name, one in own.items()}
    if videos.has("commenters"):
        methods["overlap"] = vl.Social(overlap=timed(dice))
        methods["rule"] = vl.Fusion(vl.Content(), vl.Social(), rule=timed(geometric))
    for name, method in methods.items():
        for _ in range(2):
            inside, started = 0.0, time.perf_counter()
            with threads(1):
                vl.run({name: method}, videos, list(videos.ids[:QUERIES]))
            whole = time.perf_counter() - started
        yield name, inside, whole


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main(folders: list[str]) -> None:
    sets = [vl.Collection.open(folder) for folder in folders]
    waits = {videos.label: controls(videos) for videos in sets}
    actions = list(waits[sets[0].label])
    print_row("Milliseconds on", *actions)
    print("|---|" + "--:|" * len(actions))
    for label, seconds in waits.items():
        print_row(label, *(f"{1000 * one:.0f}" for one in seconds.values()))
    print("\n| Stage | Data | Milliseconds in it | In the rest | Added | Target | Met |")
    print("|---|---|--:|--:|--:|--:|---|")
    for videos in sets:
        for name, inside, whole in stages(videos):
            times = (f"{1000 * one:.1f}" for one in (inside, whole - inside))
            added = whole / inside - 1
            met = "yes" if added <= MOST_ADDED else "NO"
            print_row(f"`{name}`", videos.name, *times, f"{added:.0%}", f"{MOST_ADDED:.0%}", met)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:])
