"""Growing the network along a site's links (Wu et al. 2.1)."""

from collections import deque

import numpy as np

from vidrec_lab.algorithms.arrays import Ints


def breadth_first(offsets: Ints, targets: Ints, seeds: Ints, size: int) -> tuple[Ints, Ints, Ints]:
    """Read `size` pages breadth first, and count what the links of each one find.

    Where the links run dry, the walk goes on from the next seed that it has not discovered. Videos
    beyond `size`, and outside the collection, are discovered but never read. Otherwise the counts
    would measure the size limit and not the network.

    Args:
        offsets: The links of video i are `targets[offsets[i]:offsets[i + 1]]`, shape (videos + 1,).
        targets: The row that each link leads to, or a higher number for a video outside.
        seeds: The videos to start from, in order.
        size: The number of pages to read.

    Returns:
        The videos in the order of their discovery; each one's links to videos that were not yet
        discovered; and its links to videos that were. Each has shape (size,).

    Example:
        >>> breadth_first(np.array([0, 2, 3, 3]), np.array([2, 1, 2]), seeds=np.array([0]), size=3)
        (array([0, 2, 1]), array([2, 0, 0]), array([0, 0, 1]))
    """
    videos = len(offsets) - 1
    discovered = [False] * max(videos, targets.max(initial=0) + 1)
    steps: list[tuple[int, int, int]] = []
    for seed in seeds.tolist():
        queue = deque([] if discovered[seed] else [seed])
        discovered[seed] = True
        while queue and len(steps) < size:
            video = queue.popleft()
            linked = targets[offsets[video] : offsets[video + 1]].tolist()
            new = [target for target in linked if not discovered[target]]
            for target in new:
                discovered[target] = True
            queue.extend(target for target in new if target < videos)
            steps.append((video, len(new), len(linked) - len(new)))
        if len(steps) == size:
            break
    rows, new_links, known_links = np.array(steps, dtype=np.int64).reshape(-1, 3).T
    return rows, new_links, known_links
