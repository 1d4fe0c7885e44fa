"""How setup talks to the user: questions, sizes and progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kitfox_core.text import clean, shorten

Ask = Callable[[str], bool]
Say = Callable[[str], None]
Report = Callable[[str, int, int], None]  # the stage, bytes done, bytes in all (0 if unknown)


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{max(count / 1e6, 1):.0f} MB"


def reason(error: object) -> str:
    """Another program's complaint, cut to fit inside one of ours."""
    return shorten(clean(str(error)), 160).rstrip(".") or type(error).__name__


def _told(stage: str, done: int, total: int) -> str:
    return clean(f"{stage}: {size(done)} of {size(total)}" if done and total else stage)


@contextmanager
def progress(say: Say) -> Iterator[Report]:
    """A bar on stderr. Where that is not a terminal, a line for each stage and for each quarter of it.

    A `say` that has a `report` method draws the bar itself.
    """
    if draw := getattr(say, "report", None):
        yield lambda stage, done, total: draw(_told(stage, done, total), done, total)
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=console, transient=True)
    task, last = bar.add_task("", total=None), ("", 0)

    def report(stage: str, done: int, total: int) -> None:
        nonlocal task, last
        text = _told(stage, done, total)
        mark = (stage, 4 * done // total if total else 0)
        if stage != last[0]:
            bar.remove_task(task)
            task = bar.add_task(text, total=None)
        bar.update(task, description=text, completed=done, total=total or None)
        if mark != last and not console.is_interactive:
            say(text)
        last = mark

    if console.is_interactive:
        with bar:
            yield report
    else:
        yield report
