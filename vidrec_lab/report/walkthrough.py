"""The quickstart's pictures."""

from pathlib import Path

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection.media.decode import frames_at
from vidrec_lab.report.plots import legend_above
from vidrec_lab.report.style import BLUE, GREEN, RED, canvas, styled

_MOST_SHOTS = 6


@styled()
def shots(path: Path, changes: pd.DataFrame) -> Figure:
    """The first frame of the first few shots, over the change from frame to frame."""
    starts = changes.loc[changes["starts_shot"], "time"].tolist()
    shown = starts[:_MOST_SHOTS]
    figure = Figure((7, 2.9), layout="constrained")
    grid = figure.add_gridspec(2, max(len(shown), 3))
    for at, frame in enumerate(frames_at(path, shown)):
        axes = figure.add_subplot(grid[0, at], title=f"shot {at + 1}, at {shown[at]:.1f} s")
        axes.imshow(frame)
        axes.axis("off")
    curve = figure.add_subplot(grid[1, :], xlabel="seconds", ylabel="change")
    curve.plot(changes["time"], changes["change"], color=BLUE)
    cuts = changes[changes["starts_shot"]].iloc[1:]
    curve.plot(cuts["time"], cuts["change"], "o", color=RED, label="cut")
    curve.legend()
    return figure


@styled()
def bigram(path: Path, times: list[float], labels: Array, cuboids: pd.DataFrame) -> Figure:
    """Two keyframes, the change of each cuboid between them, and the signature."""
    figure, (first, second, blocks, signature) = canvas(1, 4, 1.4)
    for axes, time, frame in zip((first, second), times, frames_at(path, times), strict=True):
        axes.imshow(frame)
        axes.set_title(f"keyframe at {time:.1f} s")
        axes.axis("off")
    change = cuboids["v"].to_numpy()[labels]
    reach = max(np.abs(change).max(), 1)
    unticked = {"xticklabels": False, "yticklabels": False}
    sns.heatmap(change, vmin=-reach, vmax=reach, cmap="RdBu_r", ax=blocks, square=True, **unticked)
    blocks.set_title("change per cuboid")
    signature.vlines(cuboids["v"], 0, cuboids["mu"], BLUE)
    signature.set(title="signature", xlabel="v, in grey levels", ylabel="weight", ylim=(0, None))
    return figure


@styled()
def similarity(pairs: pd.DataFrame) -> Figure:
    """SimC between two videos' signatures, with a dot on each matched pair."""
    figure, (axes,) = canvas(height=2.3)
    matrix = pairs.pivot(index="ours", columns="theirs", values="SimC")
    sns.heatmap(matrix, vmin=0, cmap="Blues", ax=axes, cbar_kws={"label": "SimC"}, rasterized=True)
    matched = pairs[pairs["matched"]]
    axes.plot(matched["theirs"] + 0.5, matched["ours"] + 0.5, "o", color=RED, markersize=3)
    axes.set(xlabel="the other video's signatures", ylabel="the clicked video's")
    axes.grid(False)
    return figure


@styled()
def shares(listed: pd.DataFrame) -> Figure:
    """A bar per recommended video, split by where its score came from."""
    figure, (axes,) = canvas(height=2.2, wide=True)
    at = np.arange(len(listed))
    content = axes.barh(at, listed["from_content"], color=BLUE)
    users = axes.barh(
        at, listed["from_users"], left=listed["from_content"], color=GREEN, hatch="///"
    )
    names = listed["title"].where(listed["title"] != "", listed["video"])
    axes.set_yticks(at, [" ".join(name.split())[:45] for name in names])
    axes.set(xlabel="score (Eq. 9)")
    axes.invert_yaxis()
    legend_above(figure, {"content": content, "shared users": users})
    return figure
