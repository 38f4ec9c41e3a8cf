"""Turns results files into an HTML page and plots."""
