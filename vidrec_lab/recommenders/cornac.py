"""The field's learned models, through the Cornac library, which the extra `rivals` installs."""

import dataclasses
import io
from contextlib import redirect_stdout
from importlib.util import find_spec
from typing import Any

import numpy as np
from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Count, Positive, Ranker, Scorer, Seed
from vidrec_lab.recommenders.rows import unit_rows
from vidrec_lab.recommenders.visits import histories
from vidrec_lab.support.errors import InputError, Unsupported


@dataclasses.dataclass(frozen=True)
class Cornac:
    """A model of Cornac as a method, such as `Cornac(cornac.models.SASRec(seed=0))`.

    A next-item model is trained on users' histories, and gets the clicked video as the whole
    history. A model with item factors gives (1 + their cosine) / 2, without its bias terms.
    A fresh copy of the model is trained. It knows only the videos that have a comment.

    Args:
        model: The model, with its settings.
        pictures: The set of vectors that a visual model such as VBPR reads.
    """

    model: Any
    pictures: str = "picture"

    def fit(self, videos: Collection) -> Ranker:
        from cornac import data, models
        from scipy.special import softmax

        in_order = isinstance(self.model, models.NextItemRecommender)
        if not (in_order or hasattr(self.model, "get_item_vectors")):
            raise InputError("Cornac takes a next-item model, or a model with item factors")
        if not videos.has("commenters"):
            raise Unsupported(f"{videos.name} has no commenters that its videos share")
        model, seed = self.model.clone(), getattr(self.model, "seed", None) or 0
        if in_order:
            # Visits whose times are tied get a random order, and not that of their ids.
            visits = histories(videos).sample(frac=1, random_state=seed)
            visits = visits.sort_values(["user", "step"], kind="stable")
            # Sessions without users, so that no model can learn whose history it reads.
            sessions = visits[["user", "video", "step"]].to_numpy().tolist()
            train = data.SequentialDataset.build(sessions, fmt="SIT", seed=seed)
            if isinstance(model, models.GRU4Rec):  # It fails unless its first batch is full.
                model.batch_size = min(model.batch_size, (visits["user"].value_counts() > 1).sum())
        else:
            ratings = [(user, row, 1) for row, user in np.transpose(videos.incidence.nonzero())]
            train = data.Dataset.build(ratings, seed=seed)
        rows = np.fromiter(train.iid_map, np.int64)  # in Cornac's order of the items
        seen = None
        if videos.mostly(self.pictures):
            vectors = videos.vectors[self.pictures].reindex(videos.ids[rows], fill_value=0)
            seen = data.ImageModality(features=unit_rows(vectors.to_numpy()))
        elif isinstance(model, models.VBPR):
            raise Unsupported(f"VBPR needs the vectors {self.pictures!r} for most videos")
        train.add_modalities(item_image=seen)
        with redirect_stdout(io.StringIO()):  # some print, and `recommend --csv` must stay clean
            model.fit(train)
        if not in_order:  # A bias is a column in which all users have the same value.
            varied = np.ptp(model.get_user_vectors(), axis=0) > 0
            factors = unit_rows(model.get_item_vectors()[:, varied])

        def scores_of(item: int) -> Floats:
            if in_order:
                return softmax(np.ravel(model.score(0, history_items=[item])).astype(float))
            return np.asarray((1 + factors @ factors[item]) / 2)

        def scores(queries: Ints) -> Floats:
            found = np.zeros((len(queries), len(videos)))
            for line in np.flatnonzero(np.isin(queries, rows)):
                found[line, rows] = scores_of(train.iid_map[queries[line]])
            return found

        return Scorer(scores)


class _ShortName:
    """The model of Cornac that has this class's name. The settings have Cornac's names too."""

    def fit(self: Any, videos: Collection) -> Ranker:
        name = type(self).__name__
        if not (find_spec("cornac") and find_spec("torch")):
            raise Unsupported(f"{name} needs the extra `rivals`: pip install -e '.[rivals]'")
        from cornac import models

        model = getattr(models, name)(**dataclasses.asdict(self), verbose=False)
        return videos.memo(self, lambda: Cornac(model).fit(videos))  # `tune` has often trained it


@dataclass(frozen=True, config=STRICT)
class SASRec(_ShortName):
    embedding_dim: Count = 64
    max_len: Count = 3
    num_blocks: Count = 1
    n_sample: Count = 512
    n_epochs: Count = 6
    learning_rate: Positive = 0.003
    seed: Seed = 0


@dataclass(frozen=True, config=STRICT)
class GRU4Rec(_ShortName):
    n_sample: Count = 512
    n_epochs: Count = 5
    learning_rate: Positive = 0.1
    logq: float = 1.0
    seed: Seed = 0


@dataclass(frozen=True, config=STRICT)
class BPR(_ShortName):
    k: Count = 64
    max_iter: Count = 100
    learning_rate: Positive = 0.05
    lambda_reg: Positive = 0.01
    seed: Seed = 0


@dataclass(frozen=True, config=STRICT)
class VBPR(_ShortName):
    k: Count = 32
    k2: Count = 32
    batch_size: Count = 256
    n_epochs: Count = 10
    lambda_w: Positive = 0.01
    seed: Seed = 0
