"""`--each`: shows how a batch goes, and prints each row's result."""

import json
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from kitfox.batch import running
from kitfox.batch.rows import Row
from kitfox.batch.running import Batch, Options, Pass, Watcher
from kitfox.cli import reporting
from kitfox.cli.shared import say
from kitfox.conversation.events import Event, Notice
from kitfox.conversation.report import Report
from kitfox_core.errors import UsageError
from kitfox_core.settings import Settings
from kitfox_core.text import clean, shorten

if TYPE_CHECKING:
    from kitfox.session import Session

Opener = Callable[[], AbstractAsyncContextManager["Session"]]


def add_arguments(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("--each", type=Path, metavar="FILE", help=f"one run per row of a CSV, .xlsx or list; {what}")
    parser.add_argument("--jobs", type=int, metavar="N", help="with --each: run this many rows at a time")
    parser.add_argument("--restart", action="store_true", help="with --each: redo all rows, even those that were sent")
    parser.add_argument(
        "--resend", type=int, nargs="+", default=[], metavar="ROW", help="with --each: send these uncertain rows again"
    )


def check_arguments(args: Namespace) -> None:
    if args.each and args.current_tab:
        raise UsageError("--each opens a tab for each row, so it does not go with --current-tab. Give an address.")
    if not args.each and (args.jobs is not None or args.resend):
        raise UsageError("--jobs and --resend are for a batch. Add --each FILE.")


class _Lines(Watcher):
    """For a log: a line for each row and each step."""

    def __init__(self, work: Pass, as_json: bool, tell: Callable[[str], None]) -> None:
        self._work, self._as_json, self._tell = work, as_json, tell
        self._earlier, self._started = len(work.reports), time.monotonic()

    def started(self, row: Row) -> None:
        total, finished = len(self._work.batch.rows), len(self._work.reports)
        each = (time.monotonic() - self._started) / (finished - self._earlier) if finished > self._earlier else 0
        left = f" ({timedelta(seconds=round(each * (total - finished)))} left)" if each else ""
        self._tell(f"[{row.number}/{total}] {self._work.output.label_of(row)}{left}")

    def hear(self, event: Event) -> None:
        reporting.tell_of(event, self._tell)

    def finished(self, row: Row) -> None:
        report, label = self._work.reports[row.number], self._work.output.label_of(row)
        is_told = report.is_uncertain or report.answer.outcome == "failed"
        if is_told:
            say(f"kitfox: {label}: {'Uncertain. ' if report.is_uncertain else ''}{report.answer.text}")
        if self._as_json:
            print(json.dumps(self._work.output.as_json(row, report)), flush=True)
        elif not is_told and report.changes != []:
            print(f"## {clean(label)}\n\n{report.text}\n", flush=True)

    @contextmanager
    def shown(self) -> Iterator[None]:
        yield


class _Bar(_Lines):
    """For a terminal."""

    def __init__(self, work: Pass, as_json: bool, tell: Callable[[str], None]) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__(work, as_json, tell)
        label = progress.TextColumn("left  {task.description}", markup=False)
        columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn(), label
        console = Console(file=sys.stderr, soft_wrap=True)
        self._bar = progress.Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty())
        self._task = self._bar.add_task("", total=len(work.batch.rows), completed=len(work.reports))

    def started(self, row: Row) -> None:
        self._bar.update(self._task, description=shorten(clean(self._work.output.label_of(row)), 40))

    def hear(self, event: Event) -> None:
        if isinstance(event, Notice) or not self._work.batch.is_alike:  # a replay's steps are the same for each row
            super().hear(event)

    def finished(self, row: Row) -> None:
        super().finished(row)
        self._bar.update(self._task, completed=len(self._work.reports))

    @contextmanager
    def shown(self) -> Iterator[None]:
        with self._bar:
            yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._bar.stop()
        try:
            yield
        finally:
            self._bar.start()


def _listed(numbers: list[int], separator: str = ", ") -> str:
    return shorten(separator.join(map(str, numbers)), 100)


def _say_what_was_earlier(work: Pass) -> None:
    sent, total = sum(it.has_written for it in work.reports.values()), len(work.batch.rows)
    if sent:
        say(f"{sent} of {total} rows were sent earlier, and are not sent again. --restart sends all rows anew.")
    if others := len(work.reports) - sent:
        say(f"Going on: {others} of {total} rows were finished earlier. --restart redoes them.")


def _end(work: Pass, where: str, tell: Callable[[str], None]) -> int:
    undone, uncertain, total = work.undone, work.uncertain, len(work.batch.rows)
    work.end()
    tell(f"{total - len(undone) - len(uncertain)} of {total} rows are done.{where}")
    if undone and not work.batch.watches:
        say(f"Not done: row {_listed(undone)}. The same command tries only those again, and --restart all.")
    if uncertain:
        say(
            f"Uncertain: row {_listed(uncertain)}. A write has left, and may have gone through. Check on the site. "
            f"Remove a row that is there from the file, and send one that is not with --resend {uncertain[0]}."
        )
    return 1 if undone or uncertain else max(report.status for report in work.reports.values())


def run(
    batch: Batch,
    session: Opener,
    settings: Settings,
    args: Namespace,
    tell: Callable[[str], None] = say,
    advise: Callable[[Iterable[Report]], None] = lambda _: None,
) -> int:
    """Returns the exit status. `advise` may add to what is said at the end."""
    with running.opened(batch, settings, Options(args.output, args.jobs, args.restart, args.resend)) as work:
        watcher = (_Bar if sys.stderr.isatty() else _Lines)(work, args.json, tell)

        async def run_rows() -> None:
            async with session() as opened:
                with watcher.shown():
                    await work.run(opened, watcher)

        _say_what_was_earlier(work)
        for row in batch.rows:
            if row.number in work.reports:
                watcher.finished(row)
        try:
            if work.waiting:
                reporting.execute(run_rows, settings, args, batch.needs_model)
        except KeyboardInterrupt:
            say(f"Stopped after {len(work.reports)} of {len(batch.rows)} rows. The same command goes on from there.")
            raise
        finally:
            is_written = work.write()
        advise(work.reports.values())
        where = f" The results are in {args.output}." if is_written else f" {args.output} is as it was."
        return _end(work, where if args.output else "", tell)
