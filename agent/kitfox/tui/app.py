"""The application: binds the keys, and sends what the user types to the slash commands or the agent."""

import asyncio
import signal
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import OptionList

from kitfox.conversation.history import Conversation
from kitfox.loop import skills
from kitfox.tui.commands import SUMMARIES, Commands
from kitfox.tui.prompt import Prompt
from kitfox.tui.runner import Runner
from kitfox.tui.view import EXAMPLES, AppView
from kitfox_core import paths, stored
from kitfox_core.errors import KitfoxError
from kitfox_core.secret_store import Vault
from kitfox_core.settings import Settings


class KitfoxApp(AppView):
    TITLE = "kitfox"
    starts_from_tab = False
    AUTO_FOCUS = "Prompt"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]  # noqa: RUF012 - Textual's own declaration
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "Stop"),
        Binding("ctrl+y", "copy_answer", "Copy", priority=True),
        Binding("ctrl+b", "toggle_panel", "Panel", priority=True),
        Binding("f1", "command('/help')", "Help"),
        Binding("ctrl+q", "quit", "Quit", priority=True),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
    ]

    def __init__(
        self,
        settings: Settings,
        conversation: Conversation,
        notices: Iterable[str] = (),
        agrees: bool = False,
        exit_stack: ExitStack | None = None,
    ) -> None:
        super().__init__(settings, conversation, SUMMARIES)
        self._notices, self._vault = notices, Vault()
        self.runner = Runner(self, agrees, exit_stack)
        self._commands = Commands(self, self.runner)

    async def on_mount(self) -> None:
        for name in ("SIGTERM", "SIGHUP"):
            with suppress(NotImplementedError, AttributeError):  # Windows
                asyncio.get_running_loop().add_signal_handler(getattr(signal, name), self.exit, None, 130)
        theme_file = paths.data_dir() / "theme"
        if theme_file.is_file() and (theme := theme_file.read_text("utf-8", "replace")) in self.available_themes:
            self.theme = theme
        self.watch(self, "theme", partial(self._keep_theme, theme_file), init=False)
        await self.restore()
        for notice in self._notices:
            await self.chat.say(notice)
        self.call_after_refresh(self.runner.start)
        if self.starts_from_tab:
            self.call_after_refresh(self._commands.tab, "")

    def _keep_theme(self, path: Path, theme: str) -> None:
        try:
            stored.put(path, theme)
        except paths.WriteError as error:
            self.call_later(self.chat.say, str(error), "error")

    async def on_unmount(self) -> None:
        await self.runner.stop()

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        self.prompt.put(f"/{selected.option.id} " if selected.option.id else EXAMPLES[selected.option_index])
        self.prompt.focus()

    async def on_prompt_sent(self, sent: Prompt.Sent) -> None:
        name = sent.text.split()[0]
        self.chat.anchor()
        if name.startswith("/") and name[1:] not in {skill.name for skill in skills.load()[0]}:
            return self.action_command(sent.text)
        try:
            await self.chat.say(self._vault.masker.text(sent.text), "task")
        except KitfoxError as error:
            return await self.chat.say(str(error), "error")
        if self.runner.is_running_task:
            return self.runner.agent.correct(sent.text)
        return self.runner.queue(partial(self.runner.turn, sent.text))

    def action_command(self, text: str) -> None:
        name, argument = [*text[1:].strip().split(maxsplit=1), "", ""][:2]

        async def run() -> None:
            try:
                if name not in SUMMARIES:
                    raise KitfoxError(f"There is no command /{name}. /help lists them, and Up brings your text back.")
                await getattr(self._commands, name)(argument)
            except (KitfoxError, OSError) as error:
                self.call_later(self.chat.say, str(error), "error")

        self.run_worker(run())

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for name, summary in SUMMARIES.items():
            act = (
                partial(self.prompt.put, f"/{name} ")
                if name in ("open", "save", "attach")
                else partial(self.action_command, f"/{name}")
            )
            yield SystemCommand(f"/{name}", summary, act)
        yield from (command for command in super().get_system_commands(screen) if command.title in ("Theme", "Keys"))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "page" or len(self.screen_stack) == 1  # a dialog pages by itself

    def action_stop(self) -> None:
        if not self.runner.interrupt():
            self.prompt.focus()
            if self.runner.drop_question():
                self.call_later(self.chat.say, "Dropped the task.")

    def action_page(self, direction: int) -> None:
        (self.chat.scroll_page_down if direction > 0 else self.chat.scroll_page_up)(animate=False)

    def action_toggle_panel(self) -> None:
        self.panel.display = not self.panel.display
