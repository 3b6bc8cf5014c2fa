"""Zhou et al. 2015, with a file for each section."""
