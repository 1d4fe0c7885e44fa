"""Gives a page a file, from the one folder that the user permits or as they have attached it."""

import asyncio
import mimetypes
from base64 import b64decode
from pathlib import Path

from playwright.async_api import FileChooser, FilePayload

from kitfox_core import consent, paths
from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import FilesSettings
from kitfox_core.text import shorten
from kitfox_servers.browser.actions.actor import Actor
from kitfox_servers.browser.actions.navigating import arrive
from kitfox_servers.browser.actions.waiting import EffectWaiter
from kitfox_servers.browser.injected import script
from kitfox_servers.toolkit import Reply

_CHOOSER_SECONDS = 2
_LISTED = 20


def permitted(name: str, settings: FilesSettings) -> Path:
    folder = Path(settings.upload_dir).expanduser().resolve()
    if path := paths.uploadable(folder, name):
        return path
    names = sorted(file.name for file in folder.glob("[!.]*") if file.is_file())
    listed = f"It holds {', '.join(names[:_LISTED])}." if names else "Ask the user to put the file there."
    raise KitfoxError(f'"{shorten(name, 80)}" is no file in the folder that uploads may come from. {listed}')


def payload(name: str, content: str) -> FilePayload:
    """A file that came with the call, in base64."""
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return FilePayload(name=name, mimeType=kind, buffer=b64decode(content))


async def upload(actor: Actor, target: str, file: Path | FilePayload) -> Reply:
    name, size = (str(file), file.stat().st_size) if isinstance(file, Path) else (file["name"], len(file["buffer"]))
    tab = actor.tab
    ref, control = await actor.target(target)
    await actor.ask(f'upload {name} ({size} bytes) to "{shorten(control.label, 60)}"', consent.UPLOAD)
    if control.role == "file":
        await actor.on(ref, control, "ready")
        element = await tab.guard(script.element(actor.frame(control), "actedOn"))
    else:
        choosers: asyncio.Queue[FileChooser] = asyncio.Queue()

        def opened(chooser: FileChooser) -> None:
            choosers.put_nowait(chooser)

        tab.page.on("filechooser", opened)
        try:
            await actor.press_on(ref, control)
            element = (await asyncio.wait_for(choosers.get(), _CHOOSER_SECONDS)).element
        except TimeoutError:
            element = None
        finally:
            tab.page.remove_listener("filechooser", opened)
    if not element or (control.role != "file" and await element.owner_frame() != actor.frame(control)):
        raise KitfoxError(f'{ref} "{shorten(control.label, 60)}" asks for no file. Use the ref that chooses one.')
    waiter = EffectWaiter(tab, actor.acting)
    await tab.call(actor.frame(control), "begin")
    await tab.guard(element.set_input_files(file))
    actor.done = f"Gave {Path(name).name} to {ref}."
    return actor.replies.effect(tab, await arrive(tab, waiter, await waiter.wait()), actor.done)
