"""Top-K search (Zhou et al. 4.4)."""
