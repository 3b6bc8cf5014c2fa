"""Social relevance (Zhou et al. 4.2)."""
