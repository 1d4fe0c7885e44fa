"""The slash commands. A method's docstring is its description in completions, the palette and /help."""

import asyncio
import json
from datetime import datetime
from pathlib import Path

from kitfox import local_files
from kitfox.conversation import exports, history
from kitfox.conversation.records import Answer, Task
from kitfox.tui.dialogs import HelpDialog, ListDialog, show_dialog
from kitfox.tui.runner import Runner
from kitfox.tui.view import AppView
from kitfox_core.current_tab import CURRENT_TAB
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import keys, save

_KEYS = """Enter, Esc send (while kitfox works, this corrects it); stop the work
Ctrl+J     new line (also Shift+Enter, or \\ then Enter)
Up, Down   earlier prompts
PgUp, PgDn scroll; Shift+Tab reaches the steps, and Enter opens one
Ctrl+Y, B  copy the last answer; show or hide the side panel
Ctrl+P     the palette, with these commands and the themes"""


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
    def __init__(self, app: AppView, runner: Runner) -> None:
        self._app, self._runner = app, runner

    def _say(self, text: str) -> None:
        self._app.call_later(self._app.chat.say, text)

    def _switch(self, conversation: history.Conversation) -> None:
        app, runner = self._app, self._runner

        async def job() -> None:
            await runner.session.toolbox.call("close_all_tabs", {})
            runner.agent = await runner.session.agent(conversation)
            await runner.list_tabs()

        runner.interrupt()
        app.conversation, app.status.context_used = conversation, 0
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
        if name := name or await show_dialog(self._app, ListDialog("Conversations", rows)):
            self._switch(history.find(folder, name))

    async def model(self, name: str) -> None:
        """Switch to another installed model"""
        from kitfox_core.model import connect
        from kitfox_core.model.names import served_name

        settings = self._app.settings.model
        if not name:
            installed, served = await connect(settings).installed(), served_name(settings.name).lower()
            current = next((each for each in installed if each.lower() in (served, f"{served}:latest")), "")
            rows = [(each, f"● {each} (current)" if each == current else f"○ {each}", "") for each in installed]
            name = await show_dialog(self._app, ListDialog("Models", rows, current))
            name = "" if name == current else name
        if name:
            await self._runner.stop()
            settings.name = name
            self._app.panel.list_tabs([])
            self._say(f"Using {name}; the tabs were closed. `/settings model.name {name}` keeps it.")
            self._runner.start()

    async def tab(self, _: str) -> None:
        """Go on in the tab that is in front in your own browser"""
        self._runner.queue(lambda: self._runner.turn("", CURRENT_TAB))

    async def tabs(self, _: str) -> None:
        """List the open tabs, and go on in one"""

        async def job() -> None:
            rows = [
                (it["tab_id"], f"{it['tab_id']} {it['title']} {it['url']}", "") for it in await self._runner.list_tabs()
            ]
            if not rows:
                self._say("No tabs are open. /open URL opens one.")
            elif tab_id := await show_dialog(self._app, ListDialog("Tabs", rows)):
                await self._runner.turn("", tab_id)

        self._runner.queue(job)

    async def open(self, url: str) -> None:
        """Open a URL for the next task: /open URL"""
        if not url:
            raise UsageError("Give an address, as in: /open example.com")
        self._runner.queue(lambda: self._runner.turn("", url))

    async def attach(self, name: str) -> None:
        """Give the next tasks a file: /attach FILE"""
        if not name:
            raise UsageError("Name the file, as in: /attach invoice.pdf")
        file = await asyncio.to_thread(local_files.attachment, name.strip("'\""))

        async def job() -> None:
            self._runner.agent.attach(file)
            self._say(
                f"Attached {file.name}." if file.text else f"Attached {file.name}, to upload. It has no text to read."
            )

        self._runner.queue(job)

    async def undo(self, _: str) -> None:
        """Put back what the last task changed"""
        self._runner.queue(lambda: self._runner.turn("", undoes=True))

    async def compact(self, _: str) -> None:
        """Leave the earlier tasks and answers out of the prompt"""

        async def job() -> None:
            before, after = self._runner.agent.compact()
            self._app.status.context_used = after / (await self._runner.session.model.info()).window
            self._say(f"The prompt went from about {before:,} tokens to {after:,}. The history keeps everything.")

        self._runner.queue(job)

    async def export(self, name: str) -> None:
        """Write FILE.csv, .json, .jsonl, .md or .xlsx"""
        conversation = self._app.conversation
        path = Path(name or f"kitfox-{conversation.id}.md").expanduser()
        what = await asyncio.to_thread(exports.write, path, conversation)
        self._say(f"Wrote {what} to {path.absolute()}")

    async def save(self, name: str) -> None:
        """Save the task, to repeat without the model: /save NAME"""
        from kitfox.replay import recording, script

        script.write(path := script.path_of(name), saved := recording.record(self._app.conversation.records))
        options = "".join(f" --set {parameter}=..." for parameter in [*saved.parameters, *saved.required])
        self._say(f"Saved {path}\nRepeat it with: kitfox replay {name}{options}")

    async def copy(self, _: str) -> None:
        """Copy the last answer"""
        await self._app.action_copy_answer()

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
        if chosen := await show_dialog(self._app, ListDialog("Settings", rows)):
            self._app.prompt.put(f"/settings {chosen} ")
        return None

    async def help(self, _: str) -> None:
        """Show the keys and commands"""
        listed = "\n".join(f"/{name:<9} {summary}" for name, summary in SUMMARIES.items())
        await show_dialog(self._app, HelpDialog(f"{_KEYS}\n\n{listed}"))

    async def quit(self, _: str) -> None:
        """Close every tab and quit"""
        self._app.exit()


SUMMARIES = {name: method.__doc__ or "" for name, method in vars(Commands).items() if not name.startswith("_")}
