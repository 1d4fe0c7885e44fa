"""Lays out the widgets, and shows the conversation and the agent's events in them."""

import asyncio
from collections.abc import Mapping
from functools import partial

from textual.app import App, ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Footer, OptionList

from kitfox.conversation import events
from kitfox.conversation.history import Conversation, answer_text
from kitfox.conversation.records import Answer, Task
from kitfox.tui import clipboard
from kitfox.tui.chat import Chat
from kitfox.tui.panel import Panel
from kitfox.tui.prompt import Prompt
from kitfox.tui.status import Status
from kitfox.tui.widgets import PlainText, Sources
from kitfox_core.settings import Settings
from kitfox_core.text import clean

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


class AppView(App[None]):
    """The part of the application that the runner and the slash commands draw on."""

    TOOLTIP_DELAY = 1e9  # never: Textual would read a Markdown table's cell as markup in its tooltip

    def __init__(self, settings: Settings, conversation: Conversation, commands: Mapping[str, str]) -> None:
        super().__init__()
        self.settings, self.conversation = settings, conversation
        self.chat, self.panel, self.status = Chat(), Panel(), Status(settings.model.name)
        self.sources, self._menu = Sources(), OptionList(id="menu")
        self.prompt = Prompt(commands, self._menu)

    def compose(self) -> ComposeResult:
        yield Horizontal(self.chat, self.panel, id="main")
        yield self.sources
        yield self._menu
        yield self.status
        yield self.prompt
        yield Footer(compact=True)

    async def restore(self) -> None:
        records = self.conversation.records
        self.sources.reset()
        await self.chat.restore(records)
        self.prompt.past_prompts += [it.correction or it.text for it in records if isinstance(it, Task)]
        if not records:
            await self.chat.add(
                partial(PlainText, _WELCOME, "welcome"), lambda: OptionList(*map(Content, EXAMPLES), compact=True)
            )

    async def show(self, event: events.Event) -> None:
        self.status.show(event)
        if isinstance(event, events.StepFinished):
            self.panel.show(event)
            self.sources.show(event)
        await self.chat.show(event)

    async def action_copy_answer(self) -> None:
        answers = [it for it in self.conversation.records if isinstance(it, Answer) and it.outcome != "stopped"]
        if not answers:
            return self.notify("There is no answer yet.", timeout=2)
        self.copy_to_clipboard(text := clean(answer_text(answers[-1])))
        if await asyncio.to_thread(clipboard.copy, text):
            return self.notify("Copied the answer.", timeout=2)
        return self.notify("Asked the terminal to copy the answer. If nothing pastes, use /export.")
