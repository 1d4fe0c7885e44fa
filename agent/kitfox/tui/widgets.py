"""The pieces of the conversation on screen. Text from pages is never read as markup."""

from textual.content import Content
from textual.widgets import Collapsible, Static

from kitfox_core.text import clean


class Line(Static):
    def __init__(self, text: str, kind: str) -> None:
        super().__init__(clean(text), markup=False, classes=kind)


class Fold(Collapsible):
    """One line that opens to its details: a step and what the model saw, or the model's thinking."""

    def __init__(self, title: str) -> None:
        self._text = ""
        self._body = Line("", "detail")
        super().__init__(self._body, title=Content(clean(title)))  # type: ignore[arg-type]

    def finish(self, title: str, text: str, error: bool) -> None:
        self.title = Content(clean(title))  # type: ignore[assignment]
        self.set_class(error, "failed")
        self.append(text)

    def append(self, text: str) -> None:
        self._text += clean(text)
        self._body.update(self._text)
