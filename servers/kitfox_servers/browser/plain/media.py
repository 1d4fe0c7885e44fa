"""Evaluates media queries for the window that the headless browser has."""

import operator
import re

_WINDOW = {"width": 1280.0, "height": 720.0}
_KEYWORDS = {"landscape", "light", "hover", "fine", "no-preference", "enabled"}
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}


def pixels(text: str) -> float | None:
    """A length, or None where it depends on the layout."""
    match = re.fullmatch(r"(-?\d*\.?\d+)(px|r?em|pt|)", text.strip())
    return float(match[1]) * {"em": 16, "rem": 16, "pt": 4 / 3}.get(match[2], 1) if match else None


def _feature(text: str) -> bool:
    text = re.sub(r"(min|max)-(?:device-)?(\w+)\s*:", lambda m: m[2] + (">=" if m[1] == "min" else "<="), text)
    first, *rest = re.split(r"\s*([<>]=?|=)\s*", text.strip())
    if not rest:
        return text.rpartition(":")[2].strip() in _KEYWORDS
    sizes = [_WINDOW.get(part, pixels(part)) for part in [first, *rest[1::2]]]
    pairs = zip(sizes, rest[::2], sizes[1:], strict=False)
    return all(a is not None and b is not None and _COMPARE[sign](a, b) for a, sign, b in pairs)


def applies(queries: str) -> bool:
    def holds(query: str) -> bool:
        words = set(re.sub(r"\([^()]*\)", " ", query).split())
        features = map(_feature, re.findall(r"\(([^()]*)\)", query))
        on_screen = words <= {"screen", "all", "only", "and", "or", "not", "(", ")"}
        return (on_screen and (any if "or" in words else all)(features)) != ("not" in words)

    return any(map(holds, queries.lower().split(",")))
