"""Wu et al. 2008, with a file for each section."""
