"""`kitfox doctor`: really tries each part. Only --tasks may offer a download."""

import asyncio
import logging
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable
from typing import TypeVar

from kitfox.cli.shared import load_settings, say
from kitfox.setup.browser import none_works, working_browser
from kitfox.setup.server import serving
from kitfox.setup.terminal import reason
from kitfox_core.errors import KitfoxError
from kitfox_core.model import BadReply, Message, Model, Request, ToolSpec, ToolsRefused, connect
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import BrowserSettings
from kitfox_core.text import clean, shorten
from kitfox_servers.browser.launch.discover import find_browser

log = logging.getLogger(__name__)
T = TypeVar("T")
_IGNORES_SCHEMAS = "The server ignores schemas, so replies are checked and asked for again. A newer one does better."


def add_arguments(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--only", choices=list(_CHECKS), help="try just this part")
    which.add_argument("--fingerprint", action="store_true", help="report what a site could use against the browser")
    which.add_argument("--tasks", action="store_true", help="score the model on a few tasks on a bundled site")


def run(args: Namespace) -> int:
    settings, failed = load_settings(args).settings, False
    if args.tasks:
        from kitfox.cli import doctor_tasks

        return doctor_tasks.run(settings, args)
    if args.fingerprint:
        _report_fingerprint(settings)
        return 0
    for part in [args.only] if args.only else _CHECKS:
        started = time.monotonic()
        try:
            mark, text = "ok", f"{_CHECKS[part](settings)} ({time.monotonic() - started:.1f} s)"
        except KitfoxError as error:
            mark, text = "FAIL", str(error)
        except Exception as error:
            log.debug("The %s check failed", part, exc_info=True)
            mark, text = "FAIL", f"{type(error).__name__}: {reason(error)}. KITFOX_LOGGING__LEVEL=DEBUG shows more."
        failed |= mark == "FAIL"
        print(f"{mark:<5}{part:<9}" + clean(text).replace("\n", "\n" + " " * 14), flush=True)
    return int(failed)


def _within(seconds: float, work: Awaitable[T], mend: str) -> T:
    try:
        return asyncio.run(asyncio.wait_for(work, seconds))
    except TimeoutError:
        raise KitfoxError(f"No answer within {seconds} seconds. {mend}") from None


def _report_fingerprint(settings: Settings) -> None:
    from kitfox.setup.fingerprint_check import observe
    from kitfox.setup.fingerprint_findings import findings

    seen = _within(90, observe(settings), "Run `kitfox doctor --only browser`.")
    print(clean(seen["page"]["user agent"]))
    for name, finding in findings(seen, settings.browser):
        print(f"{'SEEN' if finding else 'ok':<5}{name:<14}{clean(finding)}".rstrip())


def _browser(settings: Settings) -> str:
    from kitfox.setup.browser_check import problem_under

    abilities = "typed, selected, clicked and read a frame"
    if settings.running_browser():
        own = Settings(browser=BrowserSettings(default=settings.browser.default), browsers=settings.browsers)
        if problem := problem_under(own):
            raise KitfoxError(problem)
        return f"your running {settings.browser.default} {abilities}"
    if settings.browser.endpoint:
        if problem := problem_under(Settings(browser=settings.browser)):
            raise KitfoxError(f"The browser at browser.endpoint does not work: {problem}. Check that setting.")
        return f"the browser at browser.endpoint {abilities}"
    find_browser(settings.browser)  # with none installed, its error has the mend
    found, problems = working_browser(settings.browser, lambda _: None, retry="all")
    if not found:
        raise none_works(problems)
    return f"{found.notice}\n{found.engine} ({found.executable}) {abilities}".lstrip()


def _search(settings: Settings) -> str:
    from kitfox_servers.search.tools import open_tools

    async def search() -> str:
        async with open_tools(settings) as tools:
            reply = await tools.call("search", {"query": "python documentation"})
        if reply.error:
            raise KitfoxError(reply.text)
        if not reply.meta.get("results"):
            raise KitfoxError("A common query found nothing. Check which engines the search service has enabled.")
        service = "the embedded search" if "notice" in reply.meta else f"SearXNG at {settings.searxng.url}"
        service = service if settings.search.provider in ("searxng", "ddgs") else settings.search.provider.title()
        return f"{service} gave results"

    return _within(90, search(), "Check searxng.url and the network.")


async def _try_tool_call(model: Model) -> str:
    """Why native calls do not work, or nothing."""
    query = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
    messages = [
        Message("system", "Reply with one tool call and nothing else."),
        Message("user", "Search the web for fennec foxes. Reply with a tool call."),
    ]
    try:
        reply = await model.complete(Request(messages, 100, [ToolSpec("search", "Search the web.", query)]))
    except (ToolsRefused, BadReply) as error:
        return str(error)
    return "" if reply.calls else f'Asked for a tool call, it wrote "{shorten(reply.text or reply.thinking, 80)}".'


def _model(settings: Settings) -> str:
    name, mode = settings.model.name, settings.model.tool_mode

    async def generate() -> str:
        model = connect(settings.model)
        reply, info = await model.complete(Request([Message("user", "Say hello.")], max_tokens=8)), await model.info()
        if not (reply.text or reply.thinking):
            raise KitfoxError(f"{name} replied with nothing. Choose another model with --model.")
        problem = await _try_tool_call(model) if info.tools else "It has no native tool calls."
        if problem and mode == "native":
            raise KitfoxError(f'{name}: {problem} Set model.tool_mode to "auto".')
        calls = f"{problem} Guided steps stand in." if problem else "It made a native tool call."
        schemas = "Schemas are enforced." if await model.enforces_schemas() else _IGNORES_SCHEMAS
        return f"{name} answered, with a window of {info.window:,} tokens.\n{calls}\n{schemas}"

    with serving(settings.model, lambda _: False, say):
        return _within(600, generate(), "Choose a smaller model with --model.")


_CHECKS: dict[str, Callable[[Settings], str]] = {"browser": _browser, "search": _search, "model": _model}
