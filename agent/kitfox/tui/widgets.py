"""The widgets of the conversation. Text from pages is never read as markup."""

from typing import Any, ClassVar

from markdown_it import MarkdownIt
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.style import Style
from textual.widgets import DataTable, Markdown, Static

from kitfox.conversation import tables
from kitfox.conversation.events import StepFinished
from kitfox.conversation.records import Answer
from kitfox.tui.proof_text import proof_lines
from kitfox_core.text import clean, counted, shorten

_TABLE_ROWS = 12


class PlainText(Static):
    def __init__(self, text: str, kind: str) -> None:
        super().__init__(clean(text), markup=False, classes=kind)


class Expander(Static, can_focus=True):
    """One line that expands to its details: a step and what the model saw, or the model's thinking."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "toggle_details", "Open")]

    def __init__(self, title: str, details: str = "", error: bool = False) -> None:
        super().__init__()
        self.title, self.details, self.is_open = "", "", False
        self.show(title, details, error)

    def show(self, title: str, details: str, error: bool = False) -> None:
        self.title, self.details = " ".join(clean(title).split()), clean(details)
        self.set_class(error, "failed")
        self.set_class(self.is_open, "open")
        head = f"{'▾' if self.is_open else '▸'} {self.title}"
        self.update(Content.assemble(head, (f"\n{self.details}", "$foreground")) if self.is_open else Content(head))

    def action_toggle_details(self) -> None:
        self.is_open = not self.is_open
        self.show(self.title, self.details, self.has_class("failed"))

    def on_click(self) -> None:
        if not self.screen.get_selected_text():
            self.action_toggle_details()


class Sources(VerticalScroll, can_focus=False):
    """The pages that the task has read so far: one line, which opens to their addresses."""

    def __init__(self) -> None:
        super().__init__()
        self._titles: dict[str, str] = {}
        self._line, self.display = Expander(""), False

    def compose(self) -> ComposeResult:
        yield self._line

    def reset(self) -> None:
        self._titles, self.display = {}, False

    def show(self, step: StepFinished) -> None:
        if step.error or not (url := step.meta.get("url")):
            return
        titles, self.display = self._titles, True
        titles[url] = step.meta.get("title") or titles.get(url, "")
        latest = " · ".join(shorten(title or url, 40) for url, title in [*titles.items()][:-6:-1])
        listed = "\n".join(f"{shorten(title, 70)} {url}".strip() for url, title in titles.items())
        self._line.show(f"Read {counted(len(titles), 'page')}: {latest}", listed)


def _parser() -> MarkdownIt:
    """An answer may quote a page, so no link in it can hide its address behind other words."""
    return MarkdownIt("gfm-like", {"html": False}).disable(["link", "image", "reference", "entity"])


class MarkdownText(Markdown):
    def __init__(self, text: str = "") -> None:
        super().__init__(clean(text), parser_factory=_parser, open_links=False)

    def on_markdown_link_clicked(self, clicked: Markdown.LinkClicked) -> None:
        if clicked.href.startswith(("http://", "https://")):
            self.app.open_url(clicked.href)


class Evidence(Static):
    """An answer's proof, warnings and sources."""

    def __init__(self, answer: Answer) -> None:
        self._urls = [source["url"] for source in answer.sources]
        lines = [
            Content.styled(clean(line), "$text-success" if line.startswith("Proof") else "")
            for line in proof_lines(answer)
        ]
        lines += [Content.styled(clean(f"Warning: {warning}"), "$text-warning") for warning in answer.warnings]
        for at, source in enumerate(answer.sources):
            link = Style(link=clean(source["url"])) + Style.from_meta({"@click": f"open({at})"})
            title = Content(clean(shorten(source["title"], 70) or source["url"])).stylize(link)
            lines.append(Content.assemble(f"{at + 1}. ", title, f" {clean(source['url'])}" if source["title"] else ""))
        super().__init__(Content("\n").join(lines))

    def action_open(self, at: int) -> None:
        if self._urls[at].startswith(("http://", "https://")):
            self.app.open_url(self._urls[at])


class ResultTable(DataTable[Text]):
    def __init__(self, data: Any) -> None:
        super().__init__(zebra_stripes=True, cursor_type="row")
        self._table = [[Text(shorten(clean(tables.text_of(cell)), 60)) for cell in row] for row in tables.table(data)]
        self.styles.max_height = _TABLE_ROWS + 3
        self.border_subtitle = f"{counted(len(self._table) - 1, 'row')} · /export FILE.csv"

    def on_mount(self) -> None:
        self.add_columns(*self._table[0])
        self.add_rows(self._table[1:])
