"""A private copy of Ollama from conda-forge, for machines that have none."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from kitfox.setup.terminal import Ask, Say, reason, size
from kitfox_core import paths
from kitfox_core.errors import KitfoxError

_CHANNEL = "conda-forge"
_USUAL_BYTES = 25e6
_GPU_TOOLS = ("nvidia-smi", "rocm-smi", "amd-smi")  # each comes with its maker's driver
_BY_HAND = "install Ollama from https://ollama.com/download"


def _prefix() -> Path:
    return paths.data_dir() / "ollama"


def search_path() -> str:
    """Where the copy's programs are, and on Windows its libraries."""
    return os.pathsep.join(str(_prefix() / folder) for folder in ("bin", "Library/bin", "Scripts", "."))


def private_ollama() -> str | None:
    return shutil.which("ollama", path=search_path()) if (_prefix() / ".complete").exists() else None


def install_ollama(ask: Ask, say: Say) -> str:
    """Returns the program's path."""
    question = f"Ollama, which runs the model, is not installed. Download a private copy (about {size(_USUAL_BYTES)})?"
    if any(map(shutil.which, _GPU_TOOLS)):
        say(
            "This machine has a graphics card, and the private copy of Ollama cannot use it. "
            f"For a model that is many times faster, {_BY_HAND} and start kitfox again."
        )
    if not ask(question):
        raise KitfoxError(f"Ollama is not running or installed. Run `kitfox setup --yes`, or {_BY_HAND}.")
    say(f"Installing Ollama from conda-forge into {paths.private_dir(_prefix())}")
    try:
        asyncio.run(_install(ask))
    except Exception as error:  # rattler's errors share no base class
        raise KitfoxError(f"Could not get Ollama ({reason(error)}).\nCheck the network, or {_BY_HAND}.") from error
    (_prefix() / ".complete").touch()
    if program := private_ollama():
        return program
    raise KitfoxError(f"The copy of Ollama in {_prefix()} is damaged. Delete that folder, or {_BY_HAND}.")


async def _install(ask: Ask) -> None:
    import rattler

    cache = paths.data_dir() / "cache"
    gateway, machine = rattler.Gateway(cache_dir=cache / "index"), rattler.VirtualPackage.detect()
    # conda-forge's CUDA builds are too old for the default model. Its macOS build uses Apple's GPU.
    wanted = "ollama" if sys.platform == "darwin" else "ollama * cpu*"
    records = await rattler.solve([_CHANNEL], [wanted], gateway, virtual_packages=machine)
    total = sum(record.size or 0 for record in records)
    if total > 2 * _USUAL_BYTES and not ask(f"For this machine it is {size(total)}. Go on?"):
        raise KitfoxError("the download was declined")
    await rattler.install(records, _prefix(), cache_dir=cache / "packages")
