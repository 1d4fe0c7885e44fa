"""Learns what a page sends of its own accord, so that its polling is not taken for an action's doing."""

from collections import Counter

from kitfox_servers.browser.guard.outgoing import MESSAGE, Outgoing

_REMEMBERED = 500


class Routine:
    """That of one document."""

    def __init__(self) -> None:
        self._shapes: Counter[int] = Counter()
        self._last: dict[tuple[str, str], int] = {}  # by address, what is harmless to send there again

    def learn(self, outgoing: Outgoing) -> None:
        """The page has sent it with no action behind it."""
        if len(self._shapes) < _REMEMBERED:
            self._shapes[outgoing.shape] += 1
            self._last[outgoing.place] = hash((outgoing.url, outgoing.body))

    def agreed(self, outgoing: Outgoing) -> None:
        """The same PUT again changes nothing. Any other write may."""
        self._last.pop(outgoing.place, None)
        if outgoing.verb == "PUT" and outgoing.body and len(self._last) < _REMEMBERED:
            self._last[outgoing.place] = hash((outgoing.url, outgoing.body))

    def repeats(self, outgoing: Outgoing) -> bool:
        """Whether it is, to the letter, what the page last sent to that address."""
        return outgoing.body is not None and self._last.get(outgoing.place) == hash((outgoing.url, outgoing.body))

    def polls(self, outgoing: Outgoing, is_acting: bool) -> bool:
        """Whether it has the shape of what the page sends by itself, or is the first beat of one of its clocks."""
        timer, seen = outgoing.sender.timer, self._shapes[outgoing.shape]
        if outgoing.verb not in ("POST", MESSAGE):
            return False
        if seen:
            return outgoing.body is not None and (seen > 1 or timer == "clock" or not is_acting)
        return timer == "clock" and (outgoing.place not in self._last or outgoing.method == MESSAGE)
