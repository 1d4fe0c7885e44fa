"""Gives a page a file, from the one folder that the user permits or as they have attached it."""

import asyncio
import mimetypes
from base64 import b64decode
from contextlib import suppress
from pathlib import Path

from playwright.async_api import ElementHandle, Error, FileChooser, FilePayload

from kitfox_core import consent, paths
from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import FilesSettings
from kitfox_core.text import shorten
from kitfox_servers.browser.actions.actor import Actor
from kitfox_servers.browser.actions.navigating import arrive
from kitfox_servers.browser.actions.waiting import EffectWaiter
from kitfox_servers.browser.injected import script
from kitfox_servers.browser.page.snapshot import Control
from kitfox_servers.toolkit import Reply

_CHOOSER_SECONDS = 2
_LISTED = 20
_MOST_BYTES = 50_000_000  # that Playwright takes in place of a path


def permitted(name: str, settings: FilesSettings) -> Path:
    folder = Path(settings.upload_dir).expanduser().resolve()
    if path := paths.uploadable(folder, name):
        return path
    names = sorted(file.name for file in folder.glob("[!.]*") if file.is_file())
    listed = f"It holds {', '.join(names[:_LISTED])}." if names else "Ask the user to put the file there."
    raise KitfoxError(f'"{shorten(name, 80)}" is no file in the folder that uploads may come from. {listed}')


def _payload(name: str, content: bytes) -> FilePayload:
    return FilePayload(name=name, mimeType=mimetypes.guess_type(name)[0] or "application/octet-stream", buffer=content)


def payload(name: str, content: str) -> FilePayload:
    """A file that came with the call, in base64."""
    return _payload(name, b64decode(content))


async def _chosen_field(actor: Actor, ref: str, control: Control) -> ElementHandle | None:
    """The field for which a click on the control opens the file picker."""
    choosers: asyncio.Queue[FileChooser] = asyncio.Queue()

    def opened(chooser: FileChooser) -> None:
        choosers.put_nowait(chooser)

    actor.tab.page.on("filechooser", opened)
    try:
        await actor.press_on(ref, control)
        return (await asyncio.wait_for(choosers.get(), _CHOOSER_SECONDS)).element
    except TimeoutError:
        return None
    finally:
        actor.tab.page.remove_listener("filechooser", opened)


async def _caught_field(actor: Actor, ref: str, control: Control) -> ElementHandle | None:
    """The same, where only the page script can keep the picker shut."""
    tab, frame, is_caught = actor.tab, actor.frame(control), False
    await tab.call(frame, "catchPicker", on=True)
    try:
        await actor.press_on(ref, control)
    finally:
        with suppress(Error):  # the click has taken the page away
            is_caught = (await tab.call(frame, "catchPicker", on=False)).get("caught", False)
    return await tab.guard(script.element(frame, "actedOn")) if is_caught else None


async def upload(actor: Actor, target: str, file: Path | FilePayload) -> Reply:
    name, size = (str(file), file.stat().st_size) if isinstance(file, Path) else (file["name"], len(file["buffer"]))
    tab = actor.tab
    in_users_firefox = tab.browser.relay and tab.engine == "firefox"  # which lets no page open a path
    if in_users_firefox and size > _MOST_BYTES:
        raise KitfoxError(f"In your own Firefox, kitfox uploads up to {_MOST_BYTES // 10**6} MB. Upload it by hand.")
    ref, control = await actor.target(target)
    await actor.ask(f'upload {name} ({size} bytes) to "{shorten(control.label, 60)}"', consent.UPLOAD)
    if control.role == "file":
        await actor.on(ref, control, "ready")
        element = await tab.guard(script.element(actor.frame(control), "actedOn"))
    else:
        element = await (_caught_field if in_users_firefox else _chosen_field)(actor, ref, control)
    if not element or (control.role != "file" and await element.owner_frame() != actor.frame(control)):
        raise KitfoxError(f'{ref} "{shorten(control.label, 60)}" asks for no file. Use the ref that chooses one.')
    if isinstance(file, Path) and in_users_firefox:
        file = _payload(file.name, await asyncio.to_thread(file.read_bytes))
    waiter = EffectWaiter(tab, actor.acting)
    await tab.call(actor.frame(control), "begin")
    await tab.guard(element.set_input_files(file))
    actor.done = f"Gave {Path(name).name} to {ref}."
    return actor.replies.effect(tab, await arrive(tab, waiter, await waiter.wait()), actor.done)
