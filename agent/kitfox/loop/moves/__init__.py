"""Carries out the move that the model has chosen."""
