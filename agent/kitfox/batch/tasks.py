"""A task for the model: once, or for each row of a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from kitfox.batch import rows
from kitfox.batch.running import Batch
from kitfox.conversation.events import Event, StepFinished
from kitfox.conversation.history import Conversation
from kitfox.conversation.report import Listener, Report, report_of
from kitfox.tools.attachments import Attachment
from kitfox_core.errors import UsageError

if TYPE_CHECKING:
    from kitfox.session import Session
    from kitfox.tools.approvals import BeforeWrite


@dataclass(frozen=True)
class Task:
    text: str
    url: str = ""
    schema: object = None
    files: Sequence[Attachment] = ()

    async def run(
        self,
        session: "Session",
        conversation: Conversation,
        listen: Listener,
        before_write: "BeforeWrite | None" = None,
    ) -> Report:
        agent = await session.agent(conversation)
        agent.approvals.before_write = before_write
        for file in self.files:
            agent.attach(file)
        async with session.warming(agent, bool(self.url)):
            report = await report_of(agent.turn(self.text, self.url, schema=self.schema), conversation, listen)
        return replace(report, has_written=agent.approvals.has_written)

    async def run_and_close(
        self,
        session: "Session",
        conversation: Conversation,
        listen: Listener,
        before_write: "BeforeWrite | None" = None,
    ) -> Report:
        """For a browser that outlasts the task, whose tabs then go however it ends."""
        tabs = set[str]()

        def note(event: Event) -> None:
            if isinstance(event, StepFinished) and "tab_id" in event.meta:
                tabs.add(event.meta["tab_id"])
            listen(event)

        try:
            return await self.run(session, conversation, note, before_write)
        finally:
            await session.toolbox.close_tabs(tabs)

    def for_each(self, path: Path, address_of: Callable[[str], str] = str) -> Batch:
        """`address_of` makes a URL of what a row has filled in."""
        if not (columns := rows.columns_in(self.text, self.url)):
            raise UsageError('For a batch, name a column in the task or its URL, as in "Find the price of {product}".')

        async def do(session: "Session", row: rows.Row, listen: Listener, before_write: "BeforeWrite") -> Report:
            url = self.url and address_of(rows.fill_url(self.url, row.values))
            conversation = Conversation.new(session.settings.agent.history_dir)
            own = replace(self, text=rows.fill(self.text, row.values), url=url)
            return await own.run_and_close(session, conversation, listen, before_write)

        def start_of(row: rows.Row) -> str:
            url = rows.fill_url(self.url, row.values)
            return url if "://" in url else f"https://{url}"

        identity = ["run", self.text, self.url, self.schema]
        return Batch(path, rows.read(path, columns, columns), identity, do, start_of)
