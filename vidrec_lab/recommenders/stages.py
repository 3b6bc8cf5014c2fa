from vidrec_lab.support.stages import *  # noqa: F403
