"""Turns `@wikipedia fennec` into the URL of that search."""

from collections.abc import Mapping
from urllib.parse import quote

from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten

BUILT_IN = {
    "arxiv": "https://arxiv.org/search/?query={query}",
    "duckduckgo": "https://html.duckduckgo.com/html/?q={query}",
    "github": "https://github.com/search?q={query}",
    "google": "https://www.google.com/search?q={query}",
    "maps": "https://www.openstreetmap.org/search?query={query}",
    "mdn": "https://developer.mozilla.org/search?q={query}",
    "reddit": "https://www.reddit.com/search/?q={query}",
    "stackoverflow": "https://stackoverflow.com/search?q={query}",
    "wikipedia": "https://en.wikipedia.org/w/index.php?search={query}",
    "youtube": "https://www.youtube.com/results?search_query={query}",
}


def expand(text: str, own: Mapping[str, str]) -> str:
    """Any other text comes back as it is."""
    if not text.strip().startswith("@"):
        return text
    known = BUILT_IN | {name.lower(): url for name, url in own.items()}
    name, _, query = " ".join(text.split())[1:].partition(" ")
    if name.lower() not in known:
        raise KitfoxError(f"There is no shortcut @{shorten(name, 30)}. There are @{', @'.join(sorted(known))}.")
    if not query:
        raise KitfoxError(f"@{name} needs words to search for, as in: @{name} fennec")
    return known[name.lower()].replace("{query}", quote(query, safe="", errors="replace"))
