"""Measures libassay beside its peers, and holds each figure against its target."""
