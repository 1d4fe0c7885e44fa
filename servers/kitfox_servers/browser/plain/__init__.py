"""Reads a URL with plain HTTP, to the same snapshot that the browser would give. Never imports Playwright."""


class NeedsBrowser(Exception):
    """Only the browser can read this page truly. The message says why."""
