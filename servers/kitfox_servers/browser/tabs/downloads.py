"""Saves what a page offers: in one folder, under a safe name, over nothing, and up to a size."""

import asyncio
import io
import itertools
import mimetypes
import os
import re
import secrets
import shutil
import unicodedata
from contextlib import suppress
from email.message import EmailMessage
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from playwright.async_api import Download, Error

from kitfox_core import paths
from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import FilesSettings

_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)
_NAME_BYTES = 150


def safe_name(offered: str) -> str:
    """A plain file name on any system: no folder, no hidden file, and no character that disguises its type."""
    name = "".join(letter for letter in re.split(r"[/\\]", offered)[-1] if unicodedata.category(letter)[0] != "C")
    name = re.sub(r'[<>:"|?*]', "_", name).strip(" .-~") or "download"
    stem, suffix = (Path(name).stem, Path(name).suffix) if len(Path(name).suffix) <= 12 else (name, "")
    return ("_" if _DEVICES.match(name) else "") + stem.encode()[:_NAME_BYTES].decode(errors="ignore") + suffix


def name_of(url: str, content_type: str, disposition: str = "") -> str:
    (headers := EmailMessage())["Content-Disposition"] = disposition or "inline"
    name = headers.get_filename() or unquote(urlsplit(url).path.rpartition("/")[2]) or "download"
    suffix = mimetypes.guess_extension(content_type.partition(";")[0].strip()) or ""
    is_named = headers.get_filename() or (PurePosixPath(name).suffix and mimetypes.guess_type(name)[0])
    return name if is_named else f"{name}{suffix}"


def _sizes(folder: Path) -> dict[str, int]:
    with suppress(OSError):
        return {entry.name: entry.stat().st_size for entry in os.scandir(folder)}
    return {}


async def _local_path(download: Download, spool: Path) -> Path:
    with suppress(Error):
        return await download.path()
    await download.save_as(copy := spool / secrets.token_hex(8))  # the browser is on another machine
    return copy


async def finish(download: Download, spool: Path, settings: FilesSettings) -> Path:
    """Wait for the browser to have all of it. A size need not be declared, so the growing file is watched."""
    limit, name = settings.max_download_mb * 1e6, safe_name(download.suggested_filename)
    done, earlier = asyncio.create_task(_local_path(download, spool)), _sizes(spool)
    try:
        while not (await asyncio.wait([done], timeout=0.1))[0]:
            if any(size > limit and size != earlier.get(file) for file, size in _sizes(spool).items()):
                break
        if done.done() and done.result().stat().st_size <= limit:
            return done.result()
        with suppress(Error):
            await (download.delete() if done.done() else download.cancel())
    except (Error, OSError):
        raise KitfoxError(f'The download of "{name}" failed, and nothing was saved. Try it again.') from None
    finally:
        done.cancel()
    raise too_large(name, settings)


def too_large(name: str, settings: FilesSettings) -> KitfoxError:
    return KitfoxError(f'"{name}" was not saved: it is over {settings.max_download_mb:g} MB (files.max_download_mb).')


def keep(source: Path | bytes, offered: str, settings: FilesSettings) -> Path:
    folder = Path(settings.download_dir).expanduser() if settings.download_dir else paths.download_dir()
    name = Path(safe_name(offered))
    try:
        for number in itertools.count():
            path = paths.private_dir(folder) / (f"{name.stem} ({number}){name.suffix}" if number else name)
            with suppress(FileExistsError), open(path, "xb", opener=paths.private_opener) as file:
                with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as original:
                    shutil.copyfileobj(original, file)
                break
    except OSError as error:
        raise KitfoxError(
            f'"{name}" could not be saved in {folder}: {error.strerror}. Check files.download_dir.'
        ) from None
    return path
