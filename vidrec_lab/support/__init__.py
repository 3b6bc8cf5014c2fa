"""Plumbing: errors, paths, files, the cache and processes."""
