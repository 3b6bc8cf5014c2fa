"""Content relevance (Zhou et al. 4.1)."""
