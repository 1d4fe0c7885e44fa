"""`kitfox replay`: a saved task again, with no model."""

import re
import sys
from argparse import ArgumentParser, Namespace
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from kitfox.batch import rows
from kitfox.cli import changes, data_files, each, reporting
from kitfox.cli.reporting import Report
from kitfox.cli.shared import asker, inside, load_settings, say
from kitfox.conversation.history import Conversation
from kitfox.replay import script
from kitfox.replay.recording import agreed_writes, record
from kitfox.tools.user import Terminal
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.paths import WriteError

if TYPE_CHECKING:
    from kitfox.session import Session

_MORE = re.compile(r"\n\(more: offset=(\d+)\)$")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="a saved task, or a .toml file (default: list them)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a parameter's new value")
    parser.add_argument("--heal", action="store_true", help="let the model take over where a step fails")
    parser.add_argument("--keep-writes", action="store_true", help="save the writes that you agree to in this run")
    parser.add_argument("--json", action="store_true", help="print one JSON object, as `run` does")
    parser.add_argument("--changed", action="store_true", help="print only what differs from the last result; exit 3")
    data_files.add_output(parser)
    each.add_arguments(parser, "its columns set the parameters")


def _list() -> None:
    for path in (paths := sorted(script.folder().glob("*.toml"))):
        try:
            saved = script.read(path)
            print(f"{path.stem}  {' '.join(f'{name}=' for name in [*saved.parameters, *saved.required])}  {saved.task}")
        except UsageError as error:
            say(str(error))
    if not paths:
        say("Nothing is saved yet. Use `kitfox run --save NAME`, or /save NAME in the UI.")


class _Replay:
    def __init__(self, path: Path, args: Namespace) -> None:
        self.path, self.saved, self._args = path, script.read(path), args
        self.settings = load_settings(args).settings
        self.needs_model = args.heal or any(step.do in ("extract", "summarize") for step in self.saved.steps)
        self.was_stuck = self.is_unsaved = False

    def tell(self, text: str) -> None:
        """cron mails whatever is printed."""
        if not self._args.changed or sys.stderr.isatty():
            say(text)

    def session(self) -> AbstractAsyncContextManager["Session"]:
        from kitfox.session import open_session

        return open_session(self.settings, Terminal(self._args.yes), self._args.heal, inside(self.settings))

    async def _whole(self, session: "Session", text: str, tab_id: str) -> str:
        """A replay prints one view of its last page, and a change may lie further down."""
        pieces, more = [text], None if self.saved.find else _MORE.search(text)
        offset = int(more[1]) if more else None
        while offset:
            page = await session.toolbox.call("read_tab", {"tab_id": tab_id, "mode": "text", "offset": offset})
            if page.error:
                raise KitfoxError(page.text)
            pieces.append(page.text)
            offset = page.meta.get("next_offset")
        return "\n".join(_MORE.sub("", piece) for piece in pieces)

    async def play(self, session: "Session", conversation: Conversation, values: dict[str, str]) -> Report:
        from kitfox.replay.playing import Player

        args, kept = self._args, changes.file_of(self.path, values)
        before = changes.last(kept) if args.changed else None
        agent = await session.agent(conversation) if args.heal else session.agent_without_model(conversation)
        player = Player(agent, self.saved, values, args.heal)
        report = await reporting.follow(player.events(), conversation, self.tell)
        self.was_stuck |= player.stuck
        if report.answer.text.startswith("Not approved") and not session.user.present:
            self.tell(f"To allow it from now on, run once: kitfox replay {args.name} --keep-writes")
        if not report.status:
            lines = changes.lines_of(report.answer, await self._whole(session, report.answer.text, agent.state.tab_id))
            if args.changed:
                report.changes = [] if before is None else changes.between(before, lines)
            if args.changed and before is None:
                say("There is no earlier result. This one is kept to compare the next with.")
            try:
                changes.keep(kept, lines)
            except WriteError as error:  # the result is still shown
                say(f"kitfox: {error}")
                self.is_unsaved = True
        self.is_unsaved |= bool(conversation.unsaved)
        return report


def _each(replay: _Replay, given: dict[str, str], args: Namespace) -> int:
    saved = replay.saved
    names = dict.fromkeys([*saved.parameters, *saved.required, *script.PARAMETER.findall(saved.model_dump_json())])
    if not (wanted := [name for name in names if name not in given]):
        raise UsageError(f"{replay.path} has no parameter left for the rows to set. Add one there, or drop a --set.")
    found = rows.read(args.each, wanted, [])
    saved.values(found[0].values | given)
    if unset := [name for name in wanted if name not in found[0].values]:
        replay.tell(f"{args.each} has no column for {', '.join(unset)}, so the saved value is used.")

    async def do(session: "Session", row: rows.Row) -> Report:
        conversation = Conversation.new(replay.settings.agent.history_dir)
        return await replay.play(session, conversation, saved.values(row.values | given))

    identity = ["replay", str(replay.path.resolve()), given, args.changed]
    batch = each.Batch(
        found, identity, replay.session, do, replay.needs_model, saved.required, args.changed, replay.tell
    )
    return each.run(batch, replay.settings, args)


def run(args: Namespace) -> int:
    if not args.name:
        if args.each or args.changed or args.output:
            raise UsageError("Name the replay to run. `kitfox replay` lists them.")
        _list()
        return 0
    if wrong := [pair for pair in args.set if "=" not in pair]:
        raise UsageError(f"--set takes KEY=VALUE, not {wrong[0]}.")
    given = dict(pair.split("=", 1) for pair in args.set)
    data_files.check_output(args.output, args.each)
    replay = _Replay(path := script.path_of(args.name), args)
    if args.each and args.keep_writes:
        raise UsageError("--keep-writes takes one run. Do that first, and then use --each.")
    if args.each:
        return _each(replay, given, args)
    values, conversation = replay.saved.values(given), Conversation.new(replay.settings.agent.history_dir)

    async def work() -> Report:
        async with replay.session() as session:
            return await replay.play(session, conversation, values)

    report = reporting.show(work, conversation, replay.settings, args, replay.needs_model)
    status = data_files.write_result(args.output, report) if args.output else report.status
    if status != 1 and replay.was_stuck and asker(args)(f"Update {path} with the steps that worked?"):
        script.write(path, record(conversation.records, values))
        say(f"Updated {path}")
    elif status != 1 and args.keep_writes:
        replay.saved.agreed = agreed_writes(conversation.records, values.values())
        script.write(path, replay.saved)
        say("\n  ".join([f"{path} now needs no yes for:", *(replay.saved.agreed or ["nothing"])]))
    return status or int(replay.is_unsaved)
