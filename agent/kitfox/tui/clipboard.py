"""Copies through the system's own program, whose exit status tells whether it worked. A terminal never tells."""

import os
import subprocess
import sys
from contextlib import suppress


def _programs() -> list[list[str]]:
    if os.environ.get("SSH_CONNECTION"):  # this machine's clipboard is not the user's
        return []
    if own := {"darwin": ["pbcopy"], "win32": ["clip"]}.get(sys.platform):
        return [own]
    x11 = [["xclip", "-selection", "clipboard"], ["xsel", "--clipboard", "--input"]]
    wayland = [["wl-copy"]] if os.environ.get("WAYLAND_DISPLAY") else []
    return wayland + x11 if os.environ.get("DISPLAY") else wayland


def copy(text: str) -> bool:
    """Whether the text is now known to be on the clipboard."""
    for command in _programs():
        data = text.encode("utf-16" if command == ["clip"] else "utf-8")
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run(
                command, input=data, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=3, check=True
            )
            return True
    return False
