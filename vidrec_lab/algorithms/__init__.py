"""The two papers and their metrics, as functions on arrays."""
