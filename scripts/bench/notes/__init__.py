"""Fits the check that tells whether a value that a model has copied answers its question."""
