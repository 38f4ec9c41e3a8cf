"""Peers that are no array library, as `exec:` workers with the Python worker's sampling."""
