"""Separates `<think>` passages that a server left in the content."""

from kitfox_core.model.types import Delta

_OPEN, _CLOSE = "<think>", "</think>"


class ThinkSplitter:
    """Feed it content as it streams; `text` and `thinking` hold the two parts so far."""

    def __init__(self) -> None:
        self.text = self.thinking = self._held = ""
        self._inside = False

    def feed(self, piece: str) -> list[Delta]:
        self._held += piece
        deltas = []
        while found := [(at, tag) for tag in (_OPEN, _CLOSE) if (at := self._held.find(tag)) >= 0]:
            at, tag = min(found)
            if tag == _CLOSE and not self._inside:  # the template opened it, so all before was thinking
                self.thinking, self.text, self._inside = self.thinking + self.text, "", True
            deltas += self._release(at)
            self._held, self._inside = self._held[len(tag) :], tag == _OPEN
        start = self._held.rfind("<")
        partial = start >= 0 and any(tag.startswith(self._held[start:]) for tag in (_OPEN, _CLOSE))
        return deltas + self._release(start if partial else len(self._held))

    def finish(self) -> list[Delta]:
        return self._release(len(self._held))

    def _release(self, length: int) -> list[Delta]:
        piece, self._held = self._held[:length], self._held[length:]
        if self._inside:
            self.thinking += piece
        else:
            self.text += piece
        return [Delta(piece, self._inside)] if piece else []
