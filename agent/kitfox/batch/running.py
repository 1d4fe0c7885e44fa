"""One pass over a batch's rows. It goes on where the last one stopped, and sends no row twice."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from kitfox.batch import journal
from kitfox.batch.output import Output
from kitfox.batch.pacing import Pace
from kitfox.batch.rows import Row
from kitfox.batch.shared_user import RowUser, SharedUser
from kitfox.conversation.events import Event
from kitfox.conversation.records import Answer
from kitfox.conversation.report import Listener, Report
from kitfox_core.consent import Question
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import Settings

if TYPE_CHECKING:
    from kitfox.session import Session
    from kitfox.tools.approvals import BeforeWrite

MAX_JOBS = 16
_WRITING_SHARE = 0.1  # of the time, at most, goes into keeping the output file up to date
_CUT_OFF = "It was stopped after its write had left."


@dataclass(frozen=True)
class Batch:
    path: Path
    rows: list[Row]
    identity: object  # with the path, what makes a later command the same batch
    do: Callable[["Session", Row, Listener, "BeforeWrite"], Awaitable[Report]]
    start_of: Callable[[Row], str]  # the address at which a row begins, if that is known
    needs_model: bool = True
    is_alike: bool = False  # code does every row in the same way
    leads: bool = False  # its first row signs in for the others
    doubtful: Collection[str] = ()  # the names of values that may be passwords
    watches: bool = False  # each whole pass is followed by a whole new one
    close: Callable[["Session"], Awaitable[None]] | None = None  # what the rows have kept open


@dataclass(frozen=True)
class Options:
    output: Path | None = None
    jobs: int | None = None  # by default, as many as the browser has servers
    restart: bool = False
    resend: Collection[int] = ()  # the numbers of uncertain rows


class Watcher:
    """Is told how a pass goes."""

    def started(self, row: Row) -> None: ...

    def hear(self, event: Event) -> None: ...

    def finished(self, row: Row) -> None: ...

    def paused(self) -> AbstractContextManager[object]:
        """While the user is asked something."""
        return nullcontext()


class Pass:
    def __init__(self, batch: Batch, kept: journal.Journal, options: Options) -> None:
        self.batch, self._journal, self._options = batch, kept, options
        self._keys = {row.number: key for row, key in zip(batch.rows, journal.keys_of(batch.rows), strict=True)}
        self.output, self._next_write = Output(batch.doubtful, batch.watches), 0.0
        self.reports = self._finished()
        if wrong := [it for it in options.resend if not (it in self.reports and self.reports[it].is_uncertain)]:
            known = ", ".join(map(str, self.uncertain)) or "none"
            raise UsageError(f"Row {wrong[0]} is not uncertain, so it cannot be sent again. Uncertain rows: {known}.")
        kept.reopen([*kept.sent, *kept.results] if options.restart else [self._keys[it] for it in options.resend])
        self.reports = self._finished()
        self._last_good = {
            at: Report.from_stored(kept.last_good[key]) for at, key in self._keys.items() if key in kept.last_good
        }
        for report in [*self._last_good.values(), *self.reports.values()]:
            self.output.learn(report)

    def _finished(self) -> dict[int, Report]:
        results, sent = self._journal.results, self._journal.sent
        cut_off = Report(Answer(_CUT_OFF, "unfinished"), has_written=True)
        found = {
            number: Report.from_stored(results[key]) if key in results else cut_off
            for number, key in self._keys.items()
            if key in results or key in sent
        }
        return {number: it for number, it in found.items() if it.answer.outcome != "failed"}

    @property
    def waiting(self) -> list[Row]:
        return [row for row in self.batch.rows if row.number not in self.reports]

    @property
    def uncertain(self) -> list[int]:
        return sorted(number for number, report in self.reports.items() if report.is_uncertain)

    @property
    def undone(self) -> list[int]:
        """Those that the next pass tries again."""
        reports = self.reports
        return [
            it for it in self._keys if it not in reports or (reports[it].status == 1 and not reports[it].has_written)
        ]

    def write(self) -> bool:
        """A row that has failed, or is yet to run, keeps its last good result. Returns whether the file was written."""
        path, started = self._options.output, time.monotonic()
        news = {number: it for number, it in self.reports.items() if it.status != 1 or it.is_uncertain}
        if not (path and self.reports) or (path.exists() and not news):
            return False
        self.output.write(path, self.batch.rows, self.reports | self._last_good | news)
        self._next_write = started + (time.monotonic() - started) / _WRITING_SHARE
        return True

    async def _one(self, session: "Session", shared: SharedUser, row: Row, watcher: Watcher) -> None:
        key, own = self._keys[row.number], copy(session)
        own.user = user = RowUser(shared, row.values.values())

        async def before_write(change: Question) -> bool:
            if is_free := await user.confirms(change):
                self._journal.sending(key)
            return is_free

        watcher.started(row)
        try:
            if not any(row.values.values()):
                raise KitfoxError(f"It has no value for {', '.join(row.values)}.")
            report = await self.batch.do(own, row, watcher.hear, before_write)
        except UsageError:
            raise
        except KitfoxError as error:
            report = Report(Answer(str(error), "failed"), has_written=key in self._journal.sent)
        if report.is_uncertain:
            report.answer = replace(report.answer, outcome="unfinished")
        self.reports[row.number], shared.rows_left = report, shared.rows_left - 1
        self.output.learn(report)
        try:
            self._journal.finish(key, asdict(report))
        finally:
            watcher.finished(row)
        if time.monotonic() >= self._next_write:
            self.write()

    async def run(self, session: "Session", watcher: Watcher) -> None:
        """The first row goes alone where it may have to sign in for all, or be shown to the user."""
        shared, pace = SharedUser(session.user, self.batch.is_alike, watcher.paused), Pace(session.settings.reading)
        rows, named = self.waiting, session.settings.browsers.get(session.settings.browser.default)
        shared.rows_left, jobs = len(rows), self._options.jobs or len((named and named.endpoint) or [""])

        async def work(rows: Iterator[Row]) -> None:
            for row in rows:
                await pace.wait(self.batch.start_of(row))
                if shared.has_refused:
                    return
                await self._one(session, shared, row, watcher)

        is_shown = session.user.present and not session.user.agrees and self.batch.is_alike
        alone = 1 if self.batch.leads or is_shown else 0
        await work(iter(rows[:alone]))
        others = iter(rows[alone:])
        workers = [asyncio.create_task(work(others)) for _ in range(jobs)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)
        if self.batch.close:
            await self.batch.close(session)

    def end(self) -> None:
        """Settle what the next pass does: the rows that are not done, or else all that have only read."""
        if self.batch.watches:
            again = self._keys.keys() - set(self.uncertain)
        else:
            again = set(self.undone) or {at for at, report in self.reports.items() if not report.has_written}
        self._journal.reopen({self._keys[number] for number in again})
        self._journal.rewrite(self._keys.values())


@contextmanager
def opened(batch: Batch, settings: Settings, options: Options) -> Iterator[Pass]:
    if options.jobs is not None and not 1 <= options.jobs <= MAX_JOBS:
        raise UsageError(f"The number of jobs must be from 1 to {MAX_JOBS}.")
    place = [settings.browser.default] if settings.browser.default else []  # rows seen from another are not these
    with journal.opened([str(batch.path.resolve()), batch.identity, *place], batch.rows) as kept:
        yield Pass(batch, kept, options)
