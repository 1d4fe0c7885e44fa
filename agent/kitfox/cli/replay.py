"""`kitfox replay`: a saved task again, with no model."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

from kitfox.cli import data_files, each, reporting
from kitfox.cli.shared import asker, load_settings, say
from kitfox.conversation.events import Event
from kitfox.conversation.history import Conversation
from kitfox.conversation.report import Report
from kitfox.replay import results, script
from kitfox.replay.recording import agreed_writes, record
from kitfox.tools.user import Terminal
from kitfox_core.errors import UsageError
from kitfox_core.settings import Settings

if TYPE_CHECKING:
    from kitfox.replay.running import Replay
    from kitfox.session import Session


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
        say("Nothing is saved yet. Use `kitfox record NAME`, `kitfox run --save NAME`, or /save NAME in the UI.")


class _Teller:
    def __init__(self, args: Namespace) -> None:
        self._args = args

    def tell(self, text: str) -> None:
        """cron mails whatever is printed."""
        if not self._args.changed or sys.stderr.isatty() or text == results.FIRST:
            say(text)

    def hear(self, event: Event) -> None:
        reporting.tell_of(event, self.tell)

    def advise(self, reports: Iterable[Report]) -> None:
        if any(it.answer.text.startswith("Not approved") for it in reports) and not Terminal().present:
            self.tell(f"To allow it from now on, run once: kitfox replay {self._args.name} --keep-writes")


def _session(settings: Settings, args: Namespace) -> AbstractAsyncContextManager["Session"]:
    from kitfox.session import open_session

    return open_session(settings, Terminal(args.yes), args.heal, first_url="")


def _once(replay: "Replay", given: dict[str, str], settings: Settings, args: Namespace, teller: _Teller) -> int:
    values, conversation = replay.saved.values(given), Conversation.new(settings.agent.history_dir)

    async def work() -> Report:
        async with _session(settings, args) as session:
            return await replay.play(session, conversation, teller.hear)

    report, path = reporting.show(work, conversation, settings, args, replay.needs_model), replay.path
    teller.advise([report])
    status = data_files.write_result(args.output, report, is_unattended=True) if args.output else report.status
    if status != 1 and replay.was_stuck and asker(args)(f"Update {path} with the steps that worked?"):
        script.write(path, record(conversation.records, values))
        say(f"Updated {path}")
    elif status != 1 and args.keep_writes:
        skipped = replay.saved.agreed if replay.has_skipped_login else []  # the login's are among them
        replay.saved.agreed = list(dict.fromkeys([*skipped, *agreed_writes(conversation.records, values.values())]))
        script.write(path, replay.saved)
        say("\n  ".join([f"{path} now needs no yes for:", *(replay.saved.agreed or ["nothing"])]))
    return status


def run(args: Namespace) -> int:
    if not args.name:
        if args.each or args.changed or args.output:
            raise UsageError("Name the replay to run. `kitfox replay` lists them.")
        _list()
        return 0
    if wrong := [pair for pair in args.set if "=" not in pair]:
        raise UsageError(f"--set takes KEY=VALUE, not {wrong[0]}.")
    if args.each and args.keep_writes:
        raise UsageError("--keep-writes takes one run. Do that first, and then use --each.")
    each.check_arguments(args)
    data_files.check_output(args.output, args.each)
    from kitfox.replay.running import Replay

    replay = Replay(args.name, given := dict(pair.split("=", 1) for pair in args.set), args.heal, args.changed)
    settings, teller = load_settings(args).settings, _Teller(args)
    replay.starts_from_tab = args.current_tab
    if args.current_tab and replay.saved.steps[0].do != "open":
        raise UsageError(f"{args.name} begins with a search, so it cannot start from a tab. Drop --current-tab.")
    if args.each:
        batch = replay.for_each(args.each, teller.hear, bool(settings.files.upload_dir))
        status = each.run(batch, lambda: _session(settings, args), settings, args, teller.tell, teller.advise)
    else:
        status = _once(replay, given, settings, args, teller)
    if replay.unsaved:
        say(f"kitfox: {replay.unsaved}")
    return status or int(bool(replay.unsaved))
