from vidrec_lab.algorithms.zhou.communities import UNSEEN  # noqa: F401
