"""The chat screen: it lays out the parts, and passes on events, tasks and keys."""

import asyncio
import signal
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, ClassVar

from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, OptionList

from kitfox import events, skills
from kitfox.history import Conversation, answer_text
from kitfox.records import Answer, Task
from kitfox.tui.chat import Chat
from kitfox.tui.commands import SUMMARIES, Commands
from kitfox.tui.panel import Panel
from kitfox.tui.prompt import Prompt
from kitfox.tui.runner import Runner
from kitfox.tui.status import Status
from kitfox.tui.widgets import Line
from kitfox_core import paths
from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_core.vault import Vault

_WELCOME = (
    "kitfox searches, reads and operates the web with a model on your machine. Ask a question, or name a site and say "
    "what to do there. Each step opens to what the model saw, and kitfox asks before anything that looks hard to undo."
    "\n\nPick an example with a click or Shift+Tab, or type your own:"
)
EXAMPLES = (
    "Search the web: how much does a fennec weigh?",
    "Summarize https://en.wikipedia.org/wiki/Kit_fox",
    "Extract all book titles and prices from https://books.toscrape.com",
)


class KitfoxApp(App[None]):
    TITLE = "kitfox"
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
        held: ExitStack | None = None,
    ) -> None:
        super().__init__()
        self.settings, self.conversation, self._notices = settings, conversation, notices
        self.chat, self.panel, self.status = Chat(), Panel(), Status(settings.model.name)
        self._menu, self._vault = OptionList(id="menu"), Vault()
        self.prompt = Prompt(SUMMARIES, self._menu)
        self.runner = Runner(self, agrees, held)
        self._slash = Commands(self)

    def compose(self) -> ComposeResult:
        yield Horizontal(self.chat, self.panel, id="main")
        yield self._menu
        yield self.status
        yield self.prompt
        yield Footer(compact=True)

    async def on_mount(self) -> None:
        for name in ("SIGTERM", "SIGHUP"):
            with suppress(NotImplementedError, AttributeError):  # Windows
                asyncio.get_running_loop().add_signal_handler(getattr(signal, name), self.exit, None, 130)
        kept = paths.data_dir() / "theme"
        if kept.is_file() and (theme := kept.read_text("utf-8", "replace")) in self.available_themes:
            self.theme = theme
        self.watch(self, "theme", lambda theme: paths.write_private(kept, theme), init=False)
        await self.restore()
        for notice in self._notices:
            await self.chat.say(notice)
        self.call_after_refresh(self.runner.start)

    async def on_unmount(self) -> None:
        await self.runner.stop()

    async def restore(self) -> None:
        records = self.conversation.records
        await self.chat.restore(records)
        self.prompt.earlier += [it.correction or it.text for it in records if isinstance(it, Task)]
        if not records:
            await self.chat.add(
                partial(Line, _WELCOME, "welcome"), lambda: OptionList(*map(Content, EXAMPLES), compact=True)
            )

    async def show(self, event: events.Event) -> None:
        self.status.show(event)
        if isinstance(event, events.StepFinished):
            self.panel.show(event)
        await self.chat.show(event)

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
        if self.runner.is_asked:
            return self.runner.agent.correct(sent.text)
        return self.runner.queue(partial(self.runner.turn, sent.text))

    def action_command(self, text: str) -> None:
        name, _, argument = " ".join(text[1:].split()).partition(" ")

        async def run() -> None:
            try:
                if name not in SUMMARIES:
                    raise KitfoxError(f"There is no command /{name}. /help lists them, and Up brings your text back.")
                await getattr(self._slash, name)(argument)
            except (KitfoxError, OSError) as error:
                self.call_later(self.chat.say, str(error), "error")

        self.run_worker(run())

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for name, summary in SUMMARIES.items():
            act = (
                partial(self.prompt.put, f"/{name} ")
                if name in ("open", "save")
                else partial(self.action_command, f"/{name}")
            )
            yield SystemCommand(f"/{name}", summary, act)
        yield from (command for command in super().get_system_commands(screen) if command.title in ("Theme", "Keys"))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "page" or len(self.screen_stack) == 1  # a dialog pages by itself

    def action_stop(self) -> None:
        if not self.runner.interrupt():
            self.prompt.focus()

    def action_page(self, direction: int) -> None:
        (self.chat.scroll_page_down if direction > 0 else self.chat.scroll_page_up)(animate=False)

    def action_toggle_panel(self) -> None:
        self.panel.display = not self.panel.display

    def action_copy_answer(self) -> None:
        answers = [it for it in self.conversation.records if isinstance(it, Answer) and it.outcome != "stopped"]
        if answers:
            self.copy_to_clipboard(answer_text(answers[-1]))
        self.notify("Copied the answer." if answers else "There is no answer yet.", timeout=2)
