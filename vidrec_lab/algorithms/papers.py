"""The constants that the two papers state. Every default that follows a paper reads them here."""

# Zhou et al. 2015
OMEGA = 0.7  # the weight of social relevance in Eq. 9 (section 5.3.2)
K = 60  # the number of sub-communities (section 5.3.3)
CUTOFFS = (5, 10, 20)  # the list lengths of Figures 7 to 11
METRICS = ("AR", "AC", "MAP")  # Eq. 10 to 12
METHODS = ("AFFRF", "CR", "SR", "CSF")  # the four of Figure 10
QUERIES = 10  # the source videos of the user study; Wu et al. had as many
SILHOUETTES = {"figure3": 0.498, "spectral": 0.242}  # section 4.2.2
SILHOUETTE_VIDEOS = 2000

# Wu et al. 2008
ALPHA = 0.5  # the weight of text against frames in Eq. 1
BETA = 1 / 3  # each weight of Eq. 2; the paper rounds it to 0.3
GAMMA = 0.3  # the weight of popularity against similarity in Eq. 3
NETWORK_VIDEOS = 300  # the size of the sampled network (section 5.1)
NEIGHBOURS = 30  # of a query, and of the text graph that is the baseline (section 5.2)
EXPLORATORY_LENGTH = 4  # section 5.3
LONG_TAIL_STRENGTHS = {"exploratory": 0.54, "promoted": 0.32}  # section 5.3
