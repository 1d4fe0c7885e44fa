"""A saved task with the user's values: once, or for each row of a file."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from kitfox import local_files
from kitfox.batch import rows
from kitfox.batch.running import Batch
from kitfox.conversation.events import Notice
from kitfox.conversation.history import Conversation
from kitfox.conversation.report import Listener, Report, report_of
from kitfox.replay import logins, results, script
from kitfox_core import paths
from kitfox_core.consent import Question
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.paths import WriteError

if TYPE_CHECKING:
    from kitfox.replay.playing import Carried
    from kitfox.session import Session
    from kitfox.tools.approvals import BeforeWrite

_MORE = re.compile(r"\n\(more: offset=(\d+)\)$")


async def _let_go(_: Question) -> bool:
    return True


class Replay:
    def __init__(self, name: str, given: dict[str, str], heal: bool = False, watches: bool = False) -> None:
        self.path = script.path_of(name)
        self.saved, self._given, self._heal, self._watches = script.read(self.path), given, heal, watches
        self.needs_model = heal or any(step.do in ("extract", "summarize") for step in self.saved.steps)
        self.starts_from_tab = False  # the user's current one, in place of its first address
        self.was_stuck = self.has_skipped_login = False
        self.unsaved = ""  # why a result or a history is not on the disk
        self._carried: Carried | None = None
        self._rows_folder: Path | None = None

    def _files(self, values: dict[str, str], has_upload_folder: bool) -> list[tuple[str, Path]]:
        """Only the user can name a file anywhere. A row names one beside its sheet, and a replay one of its own."""
        found = []
        for step in (it for it in self.saved.steps if it.do == "upload"):
            name, used = script.fill(step.value, values), script.PARAMETER.findall(step.value)
            folders = [it for it in (self._rows_folder, script.files_of(self.path)) if it]
            places = [Path(name).expanduser()] if used and set(used) <= self._given.keys() else []
            places += filter(None, (paths.uploadable(folder, name) for folder in folders if name.isprintable()))
            if path := next((it for it in places if it.is_file()), None):
                found.append((Path(name).name, path))
            elif not has_upload_folder:
                advice = f"Put it in {folders[0]}" if self._rows_folder or not used else f"Give --set {used[0]}=PATH"
                raise UsageError(f'There is no file "{name}" to upload. {advice}.')
        return found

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

    def _compare(self, report: Report, lines: list[str], kept: Path, listen: Listener) -> None:
        before = results.last(kept) if self._watches else None
        if self._watches:
            report.changes = [] if before is None else results.between(before, lines)
        if self._watches and before is None:
            listen(Notice(results.FIRST))
        try:
            results.keep(kept, lines)
        except WriteError as error:  # the result is still shown
            self.unsaved = str(error)

    async def play(
        self,
        session: "Session",
        conversation: Conversation,
        listen: Listener,
        row: dict[str, str] | None = None,
        before_write: "BeforeWrite" = _let_go,
    ) -> Report:
        """Its tabs are closed, but for one that a further row can use."""
        from kitfox.replay.playing import Carried, Player

        values, self._carried = self.saved.values((row or {}) | self._given), self._carried or Carried()
        agent = await session.agent(conversation) if self._heal else session.agent_without_model(conversation)
        agent.approvals.before_write = before_write
        for name, path in self._files(values, bool(session.settings.files.upload_dir)):
            agent.attach(replace(local_files.upload(path), name=name))
        player = Player(agent, self.saved, values, self._heal, self._carried)
        player.starts_from_tab = self.starts_from_tab
        report = await report_of(player.events(), conversation, listen)
        report.has_written, report.is_password = agent.approvals.has_written, player.is_password
        self.has_skipped_login = player.was_signed_in
        self.was_stuck, self.unsaved = self.was_stuck or player.stuck, self.unsaved or conversation.unsaved
        if not report.status:
            lines = results.lines_of(report.answer, await self._whole(session, report.answer.text, agent.state.tab_id))
            self._compare(report, lines, results.file_of(self.path, values), listen)
        is_simple = row is not None and report.status != 1 and len(report.tabs) == 1
        if not (is_simple and player.leave_tab()):
            await session.toolbox.close_tabs(report.tabs)
        return report

    async def _close(self, session: "Session") -> None:
        """Close the tabs that were kept for further rows."""
        carried, self._carried = self._carried, None
        await session.toolbox.close_tabs([tab for idle in carried.tabs.values() for tab in idle] if carried else [])

    def _check_columns(self, path: Path, row: rows.Row, unset: list[str]) -> None:
        """A column that sets nothing may be the one that was meant for a parameter."""
        spare = [name for name in row.cells if rows.key_of(name) not in map(rows.key_of, row.values)]
        if unset and spare:
            raise UsageError(
                f'{path} has no column for {", ".join(unset)}, and nothing uses its column "{spare[0]}". '
                f"Rename a column, or give one value for all rows with --set {unset[0]}=VALUE."
            )

    def for_each(self, path: Path, listen: Listener, has_upload_folder: bool = False) -> Batch:
        """Everything that can be checked beforehand is."""
        saved, given = self.saved, self._given
        names = dict.fromkeys([*saved.parameters, *saved.required, *script.PARAMETER.findall(saved.model_dump_json())])
        if not (wanted := [name for name in names if name not in given]):
            raise UsageError(f"{self.path} has no parameter left for the rows to set. Add one there, or drop a --set.")
        found, self._rows_folder = rows.read(path, wanted, []), path.parent
        login = logins.steps_of(saved.steps, saved.parameters | found[0].values | given)
        own = " ".join(step.model_dump_json() for at, step in enumerate(saved.steps) if at not in login)
        unset = [name for name in wanted if name not in found[0].values and name in script.PARAMETER.findall(own)]
        self._check_columns(path, found[0], unset)
        for row in found if any(step.do == "upload" for step in saved.steps) else found[:1]:
            for _, file in self._files(saved.values(row.values | given), has_upload_folder):
                if file.stat().st_size > local_files.MAX_ATTACHED_BYTES or not os.access(file, os.R_OK):
                    local_files.upload(file)  # which says why it cannot be
        if unset:
            listen(Notice(f"{path} has no column for {', '.join(unset)}, so the saved value is used."))

        async def do(session: "Session", row: rows.Row, listen: Listener, before_write: "BeforeWrite") -> Report:
            conversation = Conversation.new(session.settings.agent.history_dir)
            return await self.play(session, conversation, listen, row.values, before_write)

        def start_of(row: rows.Row) -> str:
            return script.fill_url(saved.steps[0].value, saved.parameters | row.values | given)

        typed = [step for step in saved.steps if step.do in ("type", "fill")]
        doubtful = [
            name
            for step in typed
            for name in script.PARAMETER.findall(step.value)
            if name in saved.required or logins.secret_kind(step, saved.parameters)
        ]
        identity = ["replay", str(self.path.resolve()), given, self._watches]
        return Batch(
            path,
            found,
            identity,
            do,
            start_of,
            needs_model=self.needs_model,
            is_alike=True,
            leads=bool(login),
            doubtful=doubtful,
            watches=self._watches,
            close=self._close,
        )
