"""The slash commands. A method's docstring is what the completion, the palette and /help say of it."""

import asyncio
import json
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from kitfox import history, tabular
from kitfox.records import Answer, Task
from kitfox.tui.dialogs import Ask, Pick, shown
from kitfox_core import paths
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import keys, save

if TYPE_CHECKING:
    from kitfox.tui.app import KitfoxApp

_KEYS = """Enter      send; while kitfox works, this corrects it
Ctrl+J     new line (also Shift+Enter, or \\ then Enter)
Up, Down   earlier prompts
Esc        stop the model and the tool
PgUp, PgDn scroll; Shift+Tab reaches the steps, and Enter opens one
Ctrl+Y     copy the last answer
Ctrl+B     show or hide the side panel
Ctrl+P     the palette, with these commands and the themes
Ctrl+Q     quit"""


def _conversations(folder: str) -> list[tuple[str, str, str]]:
    rows = []
    for path in history.files(folder):
        try:
            records = history.read(path).records
        except KitfoxError:
            continue
        if texts := [record.text for record in records if isinstance(record, Task | Answer)]:
            when = datetime.fromtimestamp(path.stat().st_mtime)
            rows.append((path.stem, f"{when:%b %d %H:%M}  {' '.join(texts[0].split())[:200]}", " ".join(texts)))
    return rows


class Commands:
    def __init__(self, app: "KitfoxApp") -> None:
        self._app, self._runner = app, app.runner

    def _say(self, text: str) -> None:
        self._app.call_later(self._app.chat.say, text)

    def _switch(self, conversation: history.Conversation) -> None:
        app, runner = self._app, self._runner

        async def job() -> None:
            await runner.session.toolbox.call("close_all_tabs", {})
            runner.agent = await runner.session.agent(conversation)
            await runner.list_tabs()

        runner.interrupt()
        app.conversation, app.status.full = conversation, 0
        app.call_later(app.restore)
        runner.queue(job)

    async def new(self, _: str) -> None:
        """Start a new conversation"""
        self._switch(history.Conversation.new(self._app.settings.agent.history_dir))

    async def resume(self, name: str) -> None:
        """Continue an earlier conversation"""
        folder = self._app.settings.agent.history_dir
        if not name and not (rows := await asyncio.to_thread(_conversations, folder)):
            raise UsageError("There are no earlier conversations.")
        if name := name or await shown(self._app, Pick("Conversations", rows)):
            self._switch(history.find(folder, name))

    async def model(self, name: str) -> None:
        """Switch to another installed model"""
        from kitfox_core.model import connect

        settings = self._app.settings.model
        if not name:
            rows = [(each, each, "") for each in await connect(settings).installed()]
            name = await shown(self._app, Pick("Models", rows))
        if name:
            await self._runner.stop()
            settings.name = name
            self._app.panel.list_tabs([])
            self._say(f"Using {name}; the tabs were closed. `/settings model.name {name}` keeps it.")
            self._runner.start()

    async def tabs(self, _: str) -> None:
        """List the open tabs, and go on in one"""

        async def job() -> None:
            rows = [
                (it["tab_id"], f"{it['tab_id']} {it['title']} {it['url']}", "") for it in await self._runner.list_tabs()
            ]
            if not rows:
                self._say("No tabs are open. /open URL opens one.")
            elif tab_id := await shown(self._app, Pick("Tabs", rows)):
                await self._runner.turn("", tab_id)

        self._runner.queue(job)

    async def open(self, url: str) -> None:
        """Open a URL for the next task: /open URL"""
        if not url:
            raise UsageError("Give an address, as in: /open example.com")
        self._runner.queue(lambda: self._runner.turn("", url))

    async def compact(self, _: str) -> None:
        """Shrink the prompt to the tasks and answers"""

        async def job() -> None:
            before, after = self._runner.agent.stepper.compact(self._app.conversation.records)
            self._app.status.full = after / (await self._runner.session.model.info()).window
            self._say(f"The prompt went from about {before:,} tokens to {after:,}. The history keeps everything.")

        self._runner.queue(job)

    async def export(self, name: str) -> None:
        """Write the last list as .csv, .json or .md; with no file, the conversation"""
        conversation = self._app.conversation
        path, data = Path(name or f"kitfox-{conversation.id}.md").expanduser(), tabular.latest(conversation.records)
        if not conversation.records:
            raise UsageError("There is nothing to export yet.")
        if path.exists():
            raise UsageError(f"{path} exists. Choose another name.")
        if name and data is not None and (write := tabular.FORMATS.get(path.suffix.lower())):
            what, text = "the extracted data", write(data)
        elif path.suffix.lower() == ".md":
            what, text = "the conversation", conversation.markdown()
        else:
            raise UsageError(
                "Extracted data goes to .csv, .json or .md, and the conversation to .md. Extract a list first."
            )
        paths.write_private(path, text)
        self._say(f"Wrote {what} to {path.absolute()}")

    async def save(self, name: str) -> None:
        """Save the task, to repeat without the model: /save NAME"""
        from kitfox.replay import recording, script

        script.write(path := script.path_of(name), saved := recording.record(self._app.conversation.records))
        options = "".join(f" --set {parameter}=..." for parameter in [*saved.parameters, *saved.required])
        self._say(f"Saved {path}\nRepeat it with: kitfox replay {name}{options}")

    async def copy(self, _: str) -> None:
        """Copy the last answer"""
        self._app.action_copy_answer()

    async def settings(self, pair: str) -> None:
        """Show the settings, or save one: /settings KEY VALUE"""
        name, _, value = pair.partition(" ")
        if value:
            return self._say(f"Saved {name} in {save(name, value.strip())}. It takes effect at the next start.")
        flat = keys.flatten(self._app.settings.model_dump())
        values = {".".join(key): "(hidden)" if it and keys.is_private(key) else it for key, it in flat.items()}
        rows = [
            (key, keys.without_credentials(f"{key} = {json.dumps(it)}"), "")
            for key, it in values.items()
            if name in key
        ]
        if chosen := await shown(self._app, Pick("Settings", rows)):
            self._app.prompt.put(f"/settings {chosen} ")
        return None

    async def help(self, _: str) -> None:
        """Show the keys and commands"""
        listed = "\n".join(f"/{name:<9} {summary}" for name, summary in SUMMARIES.items())
        await shown(self._app, Ask("Help", f"{_KEYS}\n\n{listed}", {"close": "Close"}))

    async def quit(self, _: str) -> None:
        """Close every tab and quit"""
        self._app.exit()


SUMMARIES = {name: method.__doc__ or "" for name, method in vars(Commands).items() if not name.startswith("_")}
