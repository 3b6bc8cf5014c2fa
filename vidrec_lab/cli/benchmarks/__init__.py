"""The kit beside its peers."""
