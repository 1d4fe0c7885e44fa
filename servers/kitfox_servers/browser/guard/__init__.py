"""Keeps what an action would send in the browser until the user has agreed to it."""
