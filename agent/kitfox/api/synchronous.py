"""The Python API without asyncio. The work runs on a loop in another thread, so it also works in a notebook."""

import asyncio
import builtins
import threading
from collections.abc import Callable, Coroutine, Iterable, Mapping
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from kitfox.api.asynchronous import AsyncClient, AsyncTab
from kitfox.api.results import Event, Result, RowResult
from kitfox.api.runtime import OnEvent

T = TypeVar("T")
_starting = threading.Lock()
_loops: list[asyncio.AbstractEventLoop] = []  # one for all clients


def _loop() -> asyncio.AbstractEventLoop:
    with _starting:
        if not _loops:
            _loops.append(asyncio.new_event_loop())
            threading.Thread(target=_loops[0].run_forever, name="kitfox", daemon=True).start()
        return _loops[0]


def _follow(start: Callable[[OnEvent], Coroutine[Any, Any, T]], on_event: OnEvent | None) -> T:
    """Wait for the work, and hand on its events in the caller's thread. Ctrl-C or an error there stops it."""
    events: SimpleQueue[Event | None] = SimpleQueue()
    future = asyncio.run_coroutine_threadsafe(start(events.put), _loop())
    future.add_done_callback(lambda _: events.put(None))
    try:
        while event := events.get():
            if on_event:
                on_event(event)
        return future.result()
    finally:
        future.cancel()


def _wait(work: Coroutine[Any, Any, T]) -> T:
    return _follow(lambda _: work, None)


class Tab:
    """An open page, from `Client.open`. An action returns what changed, and a failure raises KitfoxError.

    A `target` is a ref from the page's text, such as "e12", or a control's visible label.
    """

    def __init__(self, tab: AsyncTab) -> None:
        self._tab = tab

    @property
    def url(self) -> str:
        """The page's address after the last call."""
        return self._tab.url

    @property
    def title(self) -> str:
        """The page's title after the last call."""
        return self._tab.title

    def read(self, query: str = "") -> str:
        """The whole page's text, with a ref before each control. With a `query`, only what matches it best."""
        return _wait(self._tab.read(query))

    def goto(self, url: str) -> str:
        """Go to a URL, or "back", "forward" or "reload"."""
        return _wait(self._tab.goto(url))

    def click(self, target: str) -> str:
        """Click a control."""
        return _wait(self._tab.click(target))

    def type(self, target: str, text: str, *, submit: bool = False) -> str:
        """Replace a field's text. `submit` presses Enter after it."""
        return _wait(self._tab.type(target, text, submit=submit))

    def select(self, target: str, option: str) -> str:
        """Choose from a dropdown by the option's label."""
        return _wait(self._tab.select(target, option))

    def press(self, key: str) -> str:
        """Press a key, such as "Enter" or "Escape"."""
        return _wait(self._tab.press(key))

    def download(self, target: str = "") -> Path:
        """Save what a link, a button or a picture gives, or else the file that the tab shows. Returns its path."""
        return _wait(self._tab.download(target))

    def upload(self, target: str, path: str | Path) -> str:
        """Give a local file to a file field, or to the button that asks for one. This needs approval."""
        return _wait(self._tab.upload(target, path))

    def answer_dialog(self, accept: bool, text: str = "") -> str:
        """Answer the confirm or prompt box that the page waits on."""
        return _wait(self._tab.answer_dialog(accept, text))

    def extract(self, model: builtins.type[T], *, on_event: OnEvent | None = None) -> T:
        """As `Client.extract`, from the page as it is now. A list's later pages are opened in this tab."""
        return _follow(lambda emit: self._tab.extract(model, on_event=emit), on_event)

    def close(self) -> None:
        """Close the tab. Closing it again does nothing."""
        _wait(self._tab.close())


class Client:
    """One browser and one model, each started when first needed. Use `with`, or call `close`.

    `settings` maps dotted keys, such as "model.name", to values that outrank the user's own; `config` is a file to
    use in place of ./config.toml. `approve` agrees to every approval, and `download` to getting what is missing.
    """

    def __init__(
        self,
        *,
        settings: Mapping[str, object] | None = None,
        config: str | Path | None = None,
        approve: bool = False,
        download: bool = False,
    ) -> None:
        self._client = AsyncClient(settings=settings, config=config, approve=approve, download=download)

    def run(
        self,
        task: str,
        url: str = "",
        *,
        on_event: OnEvent | None = None,
        resume: str = "",
        attach: Iterable[str | Path] = (),
        schema: Any = None,
    ) -> Result:
        """Do a task, starting at `url` if one is given. Ctrl-C stops the model and the browser.

        `resume` takes a result's `conversation`; if that ended with a question, `task` is the answer. `attach` names
        files that the task may read and upload. With a `schema`, a JSON Schema or a Pydantic model, it collects `data`.
        """
        start = partial(self._client.run, task, url, resume=resume, attach=attach, schema=schema)
        return _follow(lambda emit: start(on_event=emit), on_event)

    def run_each(
        self,
        task: str,
        rows: str | Path,
        url: str = "",
        *,
        attach: Iterable[str | Path] = (),
        schema: Any = None,
        output: str | Path | None = None,
        jobs: int | None = None,
        restart: bool = False,
        resend: Iterable[int] = (),
        on_event: OnEvent | None = None,
    ) -> list[RowResult]:
        """Do a task for each row of a file, as `kitfox run --each` does. `{column}` stands for the row's value."""
        start = partial(self._client.run_each, task, rows, url, attach=attach, schema=schema, output=output, jobs=jobs)
        return _follow(lambda emit: start(restart=restart, resend=resend, on_event=emit), on_event)

    def replay(
        self, name: str | Path, values: Mapping[str, object] | None = None, *, on_event: OnEvent | None = None
    ) -> Result:
        """Repeat a saved task, with `values` for its parameters. `name` may be the path of a .toml file."""
        return _follow(lambda emit: self._client.replay(name, values, on_event=emit), on_event)

    def replay_each(
        self,
        name: str | Path,
        rows: str | Path,
        values: Mapping[str, object] | None = None,
        *,
        output: str | Path | None = None,
        jobs: int | None = None,
        restart: bool = False,
        resend: Iterable[int] = (),
        on_event: OnEvent | None = None,
    ) -> list[RowResult]:
        """Repeat a saved task for each row of a file, as `kitfox replay --each` does. `values` hold for all rows."""
        start = partial(self._client.replay_each, name, rows, values, output=output, jobs=jobs)
        return _follow(lambda emit: start(restart=restart, resend=resend, on_event=emit), on_event)

    def extract(self, url: str, model: type[T], *, on_event: OnEvent | None = None) -> T:
        """Fill a Pydantic model from a page, or `list[Model]` from all pages of a list.

        Raises ExtractionError if nothing fits, the list was cut short, or a value is not valid.
        """
        return _follow(lambda emit: self._client.extract(url, model, on_event=emit), on_event)

    def open(self, url: str) -> Tab:
        """Open a page in a new tab. This needs no model."""
        return Tab(_wait(self._client.open(url)))

    def close(self) -> None:
        """Close the tabs and the browser, and stop an Ollama that was started for this client."""
        _wait(self._client.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
