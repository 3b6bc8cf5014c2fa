"""One function per figure, each returning a tidy table."""
