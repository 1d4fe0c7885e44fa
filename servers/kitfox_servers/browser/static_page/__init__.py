"""Reads files and simple HTML documents over plain HTTP, which spares starting a browser. Never imports Playwright."""


class NeedsBrowser(Exception):
    """Only the browser can tell what a person sees of this page. The message says why."""
