"""The contextual network (Wu et al. 2 to 4)."""
