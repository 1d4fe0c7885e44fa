"""Fits and measures the function that scores moves."""
