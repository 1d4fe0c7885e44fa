"""The Python API for asyncio."""

import builtins
import logging
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar

from kitfox import local_files
from kitfox.api.results import ExtractionError, Result, RowResult
from kitfox.api.runtime import OnEvent, Runtime, listener
from kitfox.api.shapes import Shape
from kitfox.batch.running import Batch, Options
from kitfox.conversation.records import Answer, Call
from kitfox.conversation.report import report_of
from kitfox.loop.page import Page
from kitfox.replay.running import Replay
from kitfox.tools.approvals import Approvals
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import load
from kitfox_core.text import shorten
from kitfox_servers.network.shortcuts import expand
from kitfox_servers.network.urls import normalize

log = logging.getLogger(__name__)
T = TypeVar("T")
_REF = re.compile(r"\[?e\d+\]?")


def _in_python(text: str) -> str:
    """A refusal names the command's flag, which a program cannot give."""
    return text.replace("There is no terminal to ask in; --yes agrees", "A client with approve=True agrees")


def _reworded(result: Result) -> Result:
    return replace(result, answer=_in_python(result.answer))


def _options(output: str | Path | None, jobs: int | None, restart: bool, resend: Iterable[int]) -> Options:
    return Options(Path(output) if output else None, jobs, restart, list(resend))


def _replay(name: str | Path, values: Mapping[str, object] | None) -> Replay:
    texts = {key: str(it).lower() if isinstance(it, bool) else str(it) for key, it in (values or {}).items()}
    return Replay(str(name), texts)


class AsyncTab:
    """An open page, from `AsyncClient.open`. An action returns what changed, and a failure raises KitfoxError.

    A `target` is a ref from the page's text, such as "e12", or a control's visible label.
    """

    def __init__(self, runtime: Runtime, approvals: Approvals) -> None:
        self._runtime, self._approvals = runtime, approvals
        self._id = self._url = self._title = ""

    @property
    def url(self) -> str:
        """The page's address after the last call."""
        return self._url

    @property
    def title(self) -> str:
        """The page's title after the last call."""
        return self._title

    async def _call(self, tool: str, **arguments: Any) -> tuple[str, dict[str, Any]]:
        await self._runtime.session(needs_model=False)  # raises once the client is closed
        output = await self._approvals.call(tool, ({"tab_id": self._id} if self._id else {}) | arguments)
        self._id = self._id or output.meta.get("tab_id", "")
        if output.meta.get("tab_id") == self._id:
            self._url, self._title = output.meta.get("url", self._url), output.meta.get("title", self._title)
        if output.error:
            raise KitfoxError(_in_python(output.text))
        return output.text, output.meta

    async def _ref(self, tool: str, target: str) -> str:
        """For a download, a text that no control has may be a picture's."""
        if _REF.fullmatch(target):
            return target
        controls = Page.from_meta((await self._call("outline"))[1]).controls
        named = [it for it in controls if it.label.casefold() == " ".join(target.split()).casefold()]
        named = [it for it in named if it.is_field == (tool not in ("click", "download"))] or named
        if not named and tool == "download":
            return target
        if len(named) != 1:
            found = f"{', '.join(it.ref for it in named[:10])} are all" if named else "No control is"
            raise KitfoxError(f'{found} labelled "{shorten(target, 60)}". Give a ref that read() shows.')
        return named[0].ref

    async def _act(self, tool: str, target: str, **arguments: Any) -> str:
        return (await self._call(tool, ref=await self._ref(tool, target), **arguments))[0]

    async def read(self, query: str = "") -> str:
        """The whole page's text, with a ref before each control. With a `query`, only what matches it best."""
        text, meta = await self._call("read_tab", query=query)
        while not query and (offset := meta.get("next_offset")):
            more, meta = await self._call("read_tab", offset=offset)
            text = text.rpartition("\n")[0] + "\n" + more  # the last line of a cut view gives the offset
        return text

    async def goto(self, url: str) -> str:
        """Go to a URL, or "back", "forward" or "reload"."""
        if url not in ("back", "forward", "reload"):
            self._approvals.heard(url)
        return (await self._call("navigate" if self._id else "open_tab", url=url))[0]

    async def click(self, target: str) -> str:
        """Click a control."""
        return await self._act("click", target)

    async def type(self, target: str, text: str, *, submit: bool = False) -> str:
        """Replace a field's text. `submit` presses Enter after it."""
        return await self._act("type_into", target, text=text, submit=submit)

    async def select(self, target: str, option: str) -> str:
        """Choose from a dropdown by the option's label."""
        return await self._act("select_option", target, value=option)

    async def press(self, key: str) -> str:
        """Press a key, such as "Enter" or "Escape"."""
        return (await self._call("press_key", key=key))[0]

    async def download(self, target: str = "") -> Path:
        """Save what a link, a button or a picture gives, or else the file that the tab shows. Returns its path."""
        text, meta = await self._call("download", ref=target and await self._ref("download", target))
        if not meta.get("files"):
            raise KitfoxError(meta.get("problem") or text)
        return Path(meta["files"][-1])

    async def upload(self, target: str, path: str | Path) -> str:
        """Give a local file to a file field, or to the button that asks for one. This needs approval."""
        file = local_files.upload(path)
        return await self._act("upload_attachment", target, name=file.name, content=b64encode(file.data).decode())

    async def answer_dialog(self, accept: bool, text: str = "") -> str:
        """Answer the confirm or prompt box that the page waits on."""
        return (await self._call("answer_dialog", accept=accept, text=text))[0]

    async def extract(self, model: builtins.type[T], *, on_event: OnEvent | None = None) -> T:
        """As `AsyncClient.extract`, from the page as it is now. A list's later pages are opened in this tab."""
        shape, session = Shape(model), await self._runtime.session(needs_model=True)
        agent = session.agent_without_model(self._runtime.conversation())
        agent.approvals.heard(self._url)

        async def lead() -> Answer:
            if (output := await agent.stepper.step(Call("read_tab", {"tab_id": self._id}))).error:
                raise KitfoxError(output.text)
            found = await agent.collect(shape.schema)
            return found or Answer(agent.state.last_error or f"{self._url} has nothing that fits the model.", "gave_up")

        turn = agent.turn(f"Extract from {self._url}", lead=lead)
        answer = (await report_of(turn, agent.conversation, listener(on_event))).answer
        self._url, self._title = agent.state.url or self._url, agent.state.title or self._title
        if answer.outcome != "done":
            raise ExtractionError(_in_python(" ".join(answer.warnings) or answer.text), answer.data)
        return shape.filled(answer.data)

    async def close(self) -> None:
        """Close the tab. Closing it again does nothing."""
        if self._id and not self._runtime.is_closed:
            await self._approvals.call("close_tab", {"tab_id": self._id})


class AsyncClient:
    """One browser and one model, each started when first needed. Use `async with`, or call `close`.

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
        if not (isinstance(approve, bool) and isinstance(download, bool)):  # a function or "no" would count as yes
            raise UsageError("approve and download take True or False.")
        loaded = load(Path(config) if config else None, settings)
        for notice in loaded.notices:
            log.warning(notice)
        self._runtime = Runtime(loaded.settings, approve, download)

    async def run(
        self,
        task: str,
        url: str = "",
        *,
        on_event: OnEvent | None = None,
        resume: str = "",
        attach: Iterable[str | Path] = (),
        schema: Any = None,
    ) -> Result:
        """Do a task, starting at `url` if one is given. Cancelling stops the model and the browser.

        `resume` takes a result's `conversation`; if that ended with a question, `task` is the answer. `attach` names
        files that the task may read and upload. With a `schema`, a JSON Schema or a Pydantic model, it collects `data`.
        """
        return _reworded(await self._runtime.run(await self._runtime.task(task, url, attach, schema), on_event, resume))

    async def _each(self, batch: Batch, options: Options, on_event: OnEvent | None) -> list[RowResult]:
        return [replace(it, result=_reworded(it.result)) for it in await self._runtime.each(batch, options, on_event)]

    async def run_each(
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
        shortcuts, one = self._runtime.settings.shortcuts, await self._runtime.task(task, url, attach, schema)
        batch = one.for_each(Path(rows), lambda url: normalize(expand(url, shortcuts)))
        return await self._each(batch, _options(output, jobs, restart, resend), on_event)

    async def replay(
        self, name: str | Path, values: Mapping[str, object] | None = None, *, on_event: OnEvent | None = None
    ) -> Result:
        """Repeat a saved task, with `values` for its parameters. `name` may be the path of a .toml file."""
        return _reworded(await self._runtime.replay(_replay(name, values), on_event))

    async def replay_each(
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
        has_upload_folder = bool(self._runtime.settings.files.upload_dir)
        batch = _replay(name, values).for_each(Path(rows), listener(on_event), has_upload_folder)
        return await self._each(batch, _options(output, jobs, restart, resend), on_event)

    async def extract(self, url: str, model: type[T], *, on_event: OnEvent | None = None) -> T:
        """Fill a Pydantic model from a page, or `list[Model]` from all pages of a list.

        Raises ExtractionError if nothing fits, the list was cut short, or a value is not valid.
        """
        Shape(model)  # a wrong one is refused before anything starts
        tab = await self.open(url)
        try:
            return await tab.extract(model, on_event=on_event)
        finally:
            await tab.close()

    async def open(self, url: str) -> AsyncTab:
        """Open a page in a new tab. This needs no model."""
        session = await self._runtime.session(needs_model=False)
        tab = AsyncTab(self._runtime, Approvals(session.toolbox, session.user))
        try:
            await tab.goto(url)
        except KitfoxError:
            await tab.close()
            raise
        return tab

    async def close(self) -> None:
        """Close the tabs and the browser, and stop an Ollama that was started for this client."""
        await self._runtime.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
