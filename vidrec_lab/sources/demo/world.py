"""The demo's hidden truth, and the titles, comments and links that it gives rise to.

Each video tells one story, and each story belongs to a topic. Every signal is a noisy view of it.
"""

import numpy as np
import pandas as pd
from numpy.random import Generator

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.collection.media.edits import EDITS

START, END = "2013-09-01", "2014-12-31"
STORIES_PER_TOPIC = 3
# Topics 0 and 1 are akin, as are 2 and 3, and 4 and 5. The last three words name the stories.
TOPICS = {
    "music": "song live concert cover guitar chorus album ballad jazz opera",
    "dance": "dance steps rhythm stage routine partner studio tango ballet salsa",
    "sport": "match goal final coach league score training tennis rowing cycling",
    "travel": "trip guide map journey coast hike camp iceland sahara andes",
    "cooking": "recipe kitchen dinner oven spicy bake chef noodles bread curry",
    "science": "experiment lab theory physics lecture model proof comets magnets fossils",
}
_FILLER = "best new amazing funny official clip highlights review top great weekend epic"
# Every id and every draw depends on how many these are, so a new edit does not join them.
_EDITS = list(EDITS)[:11]
_ID_LETTERS = list("abcdefghijkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789")


def hidden_truth(rng: Generator, originals: int) -> pd.DataFrame:
    """Each video's story and appeal; for a copy, its original and edit too."""
    stories = min(len(TOPICS) * STORIES_PER_TOPIC, originals // 2)
    story = rng.permutation(originals) % stories
    copied = np.repeat(np.arange(max(1, originals // 36)), len(_EDITS))
    story = np.concatenate([story, story[copied]])
    ids = np.array(["".join(rng.choice(_ID_LETTERS, 8)) for _ in story])
    edit = [""] * originals + _EDITS * (len(copied) // len(_EDITS))
    truth = pd.DataFrame({"video_id": ids, "story": story, "edit": edit})
    appeal = rng.lognormal(0, 1, len(story)) * np.where(truth["edit"] == "", 1, 0.2)
    original = [*ids[:originals], *ids[copied]]
    return truth.assign(topic=story // STORIES_PER_TOPIC, original=original, appeal=appeal)


def _closeness(truth: pd.DataFrame, story: np.ndarray, levels: tuple[float, ...]) -> Floats:
    """For each story and video, the level for same story, same topic, akin topic or none."""
    theirs, ours = truth["story"].to_numpy(), story[:, None]
    groups = (1, STORIES_PER_TOPIC, 2 * STORIES_PER_TOPIC)
    return np.select([ours // size == theirs // size for size in groups], levels[:3], levels[3])


def grades(truth: pd.DataFrame) -> pd.DataFrame:
    """5 for the same story, 4 for the same topic, 2 for an akin one; the rest are left at 1."""
    grade = _closeness(truth, truth["story"].to_numpy(), (5, 4, 2, 1)).astype(float)
    np.fill_diagonal(grade, 1)
    query, video = np.nonzero(grade > 1)
    ids = truth["video_id"].to_numpy()
    pairs = {"query": ids[query], "video": ids[video], "grade": grade[query, video]}
    return pd.DataFrame(pairs).assign(kind="truth")


def video_table(rng: Generator, truth: pd.DataFrame) -> pd.DataFrame:
    vocabulary = [words.split() for words in TOPICS.values()]
    everything = [word for words in vocabulary for word in words]

    def phrase(story: int, length: int) -> list[str]:
        words = vocabulary[story // STORIES_PER_TOPIC]
        own = [words[story % STORIES_PER_TOPIC - STORIES_PER_TOPIC]]
        pools = [own, words[:-STORIES_PER_TOPIC], _FILLER.split(), everything]
        drawn = rng.choice(len(pools), length, p=[0.15, 0.3, 0.35, 0.2])
        return list(dict.fromkeys(str(rng.choice(pools[pool])) for pool in drawn))

    size = len(truth)
    age = pd.to_timedelta(np.floor(450 * rng.random(size) ** 2), unit="D")
    channel = np.where(rng.random(size) < 0.5, truth["topic"], rng.integers(len(TOPICS), size=size))
    return pd.DataFrame(
        {
            "video_id": truth["video_id"],
            "title": [" ".join(phrase(story, 5)).capitalize() for story in truth["story"]],
            "tags": ["|".join(phrase(story, 2)) for story in truth["story"]],
            "owner": [f"channel{topic}-{rng.integers(12)}" for topic in channel],
            "category": np.array(list(TOPICS))[truth["topic"]],
            "published": pd.Timestamp(START) + age,
            "views": np.rint(20_000 * truth["appeal"] * rng.lognormal(0, 0.8, size)),
        }
    )


def comment_table(rng: Generator, truth: pd.DataFrame, videos: pd.DataFrame) -> pd.DataFrame:
    """Most users comment once or twice and a few very often, mostly on a story that they like."""
    users = 18 * len(truth)
    activity = np.minimum(rng.zipf(2.0, users), 60)
    stories = np.arange(truth["story"].max() + 1)
    pull = _closeness(truth, stories, (14, 4, 2, 1)) * truth["appeal"].to_numpy()
    cumulative = np.cumsum(pull / pull.sum(axis=1, keepdims=True), axis=1)
    user = np.repeat(np.arange(users), activity)
    liked = rng.choice(stories, users)[user]
    video = (rng.random(len(user))[:, None] > cumulative[liked, :-1]).sum(axis=1)
    published = videos["published"].iloc[video].reset_index(drop=True)
    time = published + (pd.Timestamp(END) - published) * rng.random(len(user)) ** 1.5
    columns = {
        "video_id": truth["video_id"].to_numpy()[video],
        "user_id": [f"viewer{number}" for number in user],
        "time": time.dt.floor("s"),
        "time_precision": "exact",
    }
    return pd.DataFrame(columns).sort_values("time", kind="stable", ignore_index=True)


def link_table(rng: Generator, truth: pd.DataFrame) -> pd.DataFrame:
    """Twenty related links a video, drawn toward its story and toward what is popular."""
    pull = _closeness(truth, truth["story"].to_numpy(), (40, 8, 2, 1))
    keys = np.log(pull * np.sqrt(truth["appeal"].to_numpy())) + rng.gumbel(size=pull.shape)
    np.fill_diagonal(keys, -np.inf)
    targets = np.argsort(-keys, axis=1)[:, : min(20, len(truth) // 3)]
    source, at = np.indices(targets.shape).reshape(2, -1)
    ids = truth["video_id"].to_numpy()
    return pd.DataFrame({"source": ids[source], "target": ids[targets.flat], "position": at + 1})
