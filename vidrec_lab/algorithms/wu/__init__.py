"""Wu et al. 2008, "Web video recommendation and long tail discovering", in the paper's order.

    growth      2.1   Follow a site's links breadth first
    similarity  2.2   Eq. 1, and dropping the links between unlike videos
    weights     2.3   Eq. 2 and 3, the weights of videos and edges
    cliques     3.1   Eq. 4 and 5, the normalised cut
    dex         3.2   Eq. 6, and the number of cliques
    lists       4     Relevant and exploratory lists
    metrics     5.1   Eq. 7 and 8

NaN marks a signal that a video or a pair lacks. That term drops out of its equation, and the other
terms share its weight.
"""
