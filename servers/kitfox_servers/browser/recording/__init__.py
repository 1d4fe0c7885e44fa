"""Watches a person do a task in a window, and notes it as steps that can be repeated."""
