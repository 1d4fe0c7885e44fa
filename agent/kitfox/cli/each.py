"""`--each`: one run for each row of a file, which goes on where it was interrupted."""

import asyncio
import json
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable, Collection
from contextlib import AbstractAsyncContextManager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kitfox.batch.rows import Row
from kitfox.batch.shared_user import SharedUser
from kitfox.cli import data_files, reporting
from kitfox.cli.reporting import Report
from kitfox.cli.shared import say
from kitfox.conversation import exports, tables
from kitfox.conversation.records import Answer
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import Settings
from kitfox_core.text import clean, shorten

if TYPE_CHECKING:
    from kitfox.batch.journal import Journal
    from kitfox.session import Session

_WRITING_SHARE = 0.1  # of the time, at most, goes into keeping the output file up to date


def add_arguments(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("--each", type=Path, metavar="FILE", help=f"one run per row of a CSV, .xlsx or list; {what}")
    parser.add_argument("--restart", action="store_true", help="with --each: also redo the rows that are finished")
    parser.add_argument("--browser", metavar="NAME", help="work in [browsers.NAME]; --each spreads over its servers")


@dataclass(frozen=True)
class Batch:
    rows: list[Row]
    identity: object  # with the file's path, what makes a later command the same batch
    session: Callable[[], AbstractAsyncContextManager["Session"]]
    do: Callable[["Session", Row], Awaitable[Report]]  # shares nothing with other rows but the session
    needs_model: bool = True
    unshown: Collection[str] = ()  # the names of values that are in no result
    watches: bool = False  # each whole pass is followed by a whole new one
    tell: Callable[[str], None] = say


class _Pass:
    def __init__(self, batch: Batch, journal: "Journal", keys: list[str], args: Namespace) -> None:
        self._batch, self._journal, self._args = batch, journal, args
        self._keys = {row.number: key for row, key in zip(batch.rows, keys, strict=True)}
        self._next_write = 0.0
        self.reports = {
            number: Report(**kept | {"answer": Answer(**kept["answer"])})
            for number, key in self._keys.items()
            if (kept := journal.results.get(key)) and kept["answer"]["outcome"] != "failed"
        }

    def _input(self, row: Row) -> dict[str, str]:
        hidden = {value for name in self._batch.unshown if (value := row.values.get(name))}
        return {name: "***" if cell in hidden else cell for name, cell in row.cells.items()}

    def _label(self, row: Row) -> str:
        shown = [value for name, value in row.values.items() if value and name not in self._batch.unshown]
        return f"Row {row.number}: {shorten(', '.join(dict.fromkeys(shown)), 80)}"

    def _as_json(self, row: Row) -> dict[str, Any]:
        return {"row": row.number, "input": self._input(row)} | self.reports[row.number].as_json()

    def _as_rows(self, row: Row) -> list[dict[str, Any]]:
        report = self.reports[row.number]
        data = report.answer.data
        found = (data is not None and tables.flat_rows(data)) or [data_files.answer_row(report)]
        state = {"outcome": report.answer.outcome} | ({"changed": bool(report.changes)} if self._batch.watches else {})
        return [tables.joined(tables.joined(self._input(row), state, "run"), cells, "result") for cells in found]

    def write(self) -> None:
        path, started = self._args.output, time.monotonic()
        if not (path and (rows := [row for row in self._batch.rows if row.number in self.reports])):
            return
        if path.suffix.lower() in (".json", ".jsonl"):
            exports.write_data(path, list(map(self._as_json, rows)))
        else:
            exports.write_data(path, [cells for row in rows for cells in self._as_rows(row)])
        self._next_write = started + (time.monotonic() - started) / _WRITING_SHARE

    def print(self, row: Row) -> None:
        report = self.reports[row.number]
        if report.answer.outcome == "failed":
            say(f"kitfox: {self._label(row)}: {report.answer.text}")
        if self._args.json:
            print(json.dumps(self._as_json(row)), flush=True)
        elif report.answer.outcome != "failed" and report.changes != []:
            print(f"## {clean(self._label(row))}\n\n{report.text}\n", flush=True)

    async def _one(self, session: "Session", row: Row) -> None:
        key = self._keys[row.number]
        again = " (it was cut off, and may have had its effect already)" * (key in self._journal.cut_off)
        self._batch.tell(f"[{row.number}/{len(self._keys)}] {self._label(row)}{again}")
        self._journal.start(key)
        try:
            if not any(row.values.values()):
                raise KitfoxError(f"It has no value for {', '.join(row.values)}.")
            report = await self._batch.do(session, row)
        except UsageError:
            raise
        except KitfoxError as error:
            report = Report(Answer(str(error), "failed"))
        self.reports[row.number] = report
        try:
            self._journal.finish(key, asdict(report))
        finally:
            self.print(row)
        if time.monotonic() >= self._next_write:
            self.write()
        await session.toolbox.close_tabs(report.tabs)

    async def run(self) -> None:
        """As many rows run side by side as the browser has servers."""
        waiting = (row for row in self._batch.rows if row.number not in self.reports)

        async def work() -> None:
            for row in waiting:
                await self._one(session, row)

        async with self._batch.session() as session:
            session.user = SharedUser(session.user)
            named = session.settings.browsers.get(session.settings.browser.default)
            workers = [asyncio.create_task(work()) for _ in (named and named.endpoint) or [""]]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.wait(workers)

    def end(self) -> int:
        undone = [number for number, report in sorted(self.reports.items()) if report.status == 1]
        if undone and not self._batch.watches:
            self._journal.reopen([self._keys[number] for number in undone])
        else:
            self._journal.discard()
        where = f" The results are in {self._args.output}." * bool(self._args.output)
        self._batch.tell(f"{len(self.reports) - len(undone)} of {len(self.reports)} rows are done.{where}")
        if undone and not self._batch.watches:
            listed = shorten(", ".join(map(str, undone)), 100)
            say(f"Not done: row {listed}. The same command tries only those again, and --restart all.")
        return 1 if undone else max(report.status for report in self.reports.values())


def run(batch: Batch, settings: Settings, args: Namespace) -> int:
    """Returns the exit status."""
    from kitfox.batch.journal import keys_of, opened

    place = [settings.browser.default] * bool(settings.browser.default)  # rows seen from another are not these
    with opened([str(args.each.resolve()), batch.identity, *place], args.restart) as journal:
        work = _Pass(batch, journal, keys_of(batch.rows), args)
        if work.reports:
            say(
                f"Going on: {len(work.reports)} of {len(batch.rows)} rows were finished earlier. --restart redoes them."
            )
        for row in batch.rows:
            if row.number in work.reports:
                work.print(row)
        try:
            if len(work.reports) < len(batch.rows):
                reporting.execute(work.run, settings, args, batch.needs_model)
        except KeyboardInterrupt:
            say(f"Stopped after {len(work.reports)} of {len(batch.rows)} rows. The same command goes on from there.")
            raise
        finally:
            work.write()
        return work.end()
