"""Whole lists: every page of one, at a pace."""
