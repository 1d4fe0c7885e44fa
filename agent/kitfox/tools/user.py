"""Whoever can be asked while the agent works."""

import asyncio
import io
import sys
import threading
from typing import Literal

from kitfox_core.consent import Question
from kitfox_core.text import clean

Choice = Literal["once", "always", "no"]
BatchChoice = Literal["all", "once", "no"]


class User:
    """Nobody is there: every question is answered with no, or with `agrees` (--yes) with yes."""

    present = False

    def __init__(self, agrees: bool = False) -> None:
        self.agrees = agrees

    async def approve(self, question: Question) -> Choice:
        return "no"

    async def approve_rows(self, question: Question, others: int) -> BatchChoice:
        """The question is about one row of a batch, which has `others` still to do."""
        return "no"

    async def take_over(self, reason: str) -> bool:
        """Wait while the user works in the browser's window. Returns whether to go on."""
        return False


async def read_line(prompt: str) -> str | None:
    """None at the end of input. The thread is a daemon, so that Ctrl-C need not wait for it."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str] = asyncio.Queue()
    print(clean(prompt), end=" ", file=sys.stderr, flush=True)
    raw = io.FileIO(sys.stdin.fileno(), closefd=False)  # a buffer's lock would hold up the exit
    threading.Thread(
        target=lambda: loop.call_soon_threadsafe(lines.put_nowait, raw.readline().decode(errors="replace")), daemon=True
    ).start()
    line = await lines.get()
    return line.strip().lower() if line else None


class Terminal(User):
    def __init__(self, agrees: bool = False) -> None:
        super().__init__(agrees)
        self.present = bool(sys.stdin and sys.stdin.isatty())

    async def approve(self, question: Question) -> Choice:
        answer = await read_line(f"{question}\nAllow this? [o]nce, [a]lways ({question.scope}), [N]o:")
        return "always" if answer in ("a", "always") else "once" if answer in ("o", "once", "y", "yes") else "no"

    async def approve_rows(self, question: Question, others: int) -> BatchChoice:
        rest = "the other row" if others == 1 else f"the {others} other rows"
        answer = await read_line(f"{question}\nAllow this, and the same for {rest}? [y]es, [o]nly this row, [N]o:")
        return "all" if answer in ("y", "yes", "a", "all") else "once" if answer in ("o", "only") else "no"

    async def take_over(self, reason: str) -> bool:
        return await read_line(f"{reason} Do that in the window, then press Enter (or type stop):") == ""
