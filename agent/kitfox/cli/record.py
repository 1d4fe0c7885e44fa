"""`kitfox record NAME --url URL`: the user does a task in a window, and it is saved as a replay."""

import asyncio
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable
from pathlib import Path

from kitfox.cli.demonstration import Demonstration
from kitfox.cli.shared import load_settings, say, start_url
from kitfox.cli.window import until_enter
from kitfox.loop.page import Page
from kitfox.replay import reading, script
from kitfox.replay.script import Script, Step
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import Settings
from kitfox_core.text import shorten
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.browser.launch.engine import has_screen
from kitfox_servers.browser.recording.recorder import Pointed, Recorder


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="what to save it as, or a .toml file")
    parser.add_argument("--url", default="", help="the page at which the task begins")


async def _until_enter(browser: Browsing, prompt: str, meanwhile: Callable[[], Awaitable[None]] | None = None) -> None:
    await until_enter(browser, prompt, meanwhile)
    if not browser.tabs.open:
        say("")  # no Enter has ended the prompt's line


def _listing(saved: Script) -> str:
    def told(step: Step) -> str:
        near = f' near "{step.near[0]}"' if step.near else ""
        value = f" ← {step.value}" if step.role and step.value else ""
        return f"{step}{near}{value}{', then Enter' if step.submit else ''}{' (sends)' if step.sends else ''}"

    lines = ["Steps:", *(f"{number:3}. {told(step)}" for number, step in enumerate(saved.steps, 1))]
    lines += ["Parameters:"] if saved.parameters else []
    lines += [f'     {name} = "{shorten(value, 60)}"' for name, value in saved.parameters.items()]
    return "\n".join(
        [*lines, *(["It needs no yes for:"] if saved.agreed else []), *(f"     {it}" for it in saved.agreed)]
    )


async def _read_step(browser: Browsing, pointed: Pointed, saved: Script) -> tuple[Step, str]:
    """The step, and what it reads now."""
    if field := pointed.field:
        name = script.name_from(field["label"])
        return Step(
            do="read", role=field["role"], label=field["label"], near=field.get("near", []), value=name
        ), "its value"
    page = Page.from_meta((await browser.outline(pointed.tab_id)).meta)
    step = reading.step_for(page, pointed.text, pointed.around, saved.parameters)
    found = reading.read(page, step, saved.parameters)
    return step, f'"{shorten(found, 80)}"' if isinstance(found, str) else f"{len(found)} rows"


async def _point(browser: Browsing, recorder: Recorder, saved: Script) -> None:
    async def take_pointed() -> None:
        while not recorder.pointed.empty():
            try:
                step, shown = await _read_step(browser, pointed := recorder.pointed.get_nowait(), saved)
            except KitfoxError as error:
                say(f"\n{error}")
                continue
            earlier = [it for it in saved.steps if it.do == "read"]
            if not any((it.role, it.label, it.near) == (step.role, step.label, step.near) for it in earlier):
                is_taken = any(it.value == step.value for it in earlier)
                step.tab, step.value = pointed.tab, f"{step.value}_{len(earlier) + 1}" if is_taken else step.value
                saved.steps.append(step)
            say(f"\n{step.value}: {shown}")

    await recorder.point()
    prompt = "Click on each text that should be read out, or on a table's header. Then press Enter here."
    await _until_enter(browser, prompt, take_pointed)


async def record(settings: Settings, path: Path, url: str) -> Demonstration:
    browser = Browsing(settings)
    try:
        tab = await (recorder := Recorder(browser)).start(url)
        for notice in filter(None, tab.notices.values()):
            say(notice)
        await _until_enter(browser, "Do the task in the window. Then press Enter here, or close the window.")
        shown = Demonstration(path, recorder.deeds.all, recorder.agreed, tab.host.name)
        say("\n".join([_listing(shown.script), *(f"Warning: {it}" for it in recorder.warnings)]))
        if browser.tabs.open:
            await _point(browser, recorder, shown.script)
        return shown
    finally:
        await browser.tabs.stop()


def run(args: Namespace) -> int:
    if not (args.url or args.current_tab):
        raise UsageError("Say where the task begins, with --url URL or --current-tab.")
    path, settings = script.path_of(args.name), load_settings(args).settings
    url = start_url(args, settings)
    if args.name.endswith(".toml") and not path.resolve().parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}. Create it, or choose another place.")
    if not (has_screen() or settings.running_browser()):
        raise KitfoxError("There is no screen for a browser window. Record where there is one, and copy the file here.")
    settings.browser.headless = False
    try:
        shown = asyncio.run(record(settings, path, url))
    except KeyboardInterrupt:
        say("\nNothing was saved.")
        raise
    for line in shown.save():
        say(line)
    first = next(iter(shown.script.parameters), "")
    flags = ["--browser", args.browser] if args.browser and not shown.script.steps[0].browser else []
    flags += ["--set", f"{first}=VALUE"] if first else []
    say(f"Saved {path}. Repeat it with: {shlex.join(['kitfox', 'replay', args.name, *flags])}")
    return 0
