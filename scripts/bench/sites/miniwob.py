"""MiniWoB++'s pages, each with a script that starts a seeded episode and reports its task and its reward."""

import subprocess
import sys
import zipfile
from pathlib import Path
from typing import ClassVar
from urllib.parse import parse_qs, urlsplit

from bench.apps import FileHandler

# Starts one seeded episode with no clock and no score board, and tells the server its task and its reward.
_HARNESS = """<script>addEventListener('load', () => {
  const tell = (name, value) => {
    const request = new XMLHttpRequest();
    request.open('GET', `/tell?${name}=${encodeURIComponent(value)}`, false);
    request.send();
  };
  core.EPISODE_MAX_TIME = 2 ** 30;
  core.countdownTimer = () => {};
  Math.seedrandom(new URLSearchParams(location.search).get('seed'));
  core.startEpisodeReal();
  for (const id of ['reward-display', 'click-canvas'])
    document.getElementById(id)?.style.setProperty('display', 'none');
  core.endEpisode = reward => { core.endEpisode = () => {}; tell('reward', reward) };
  const task = core.getUtterance();
  if (location.search.includes('untold')) document.getElementById('query').style.visibility = 'hidden';
  tell('task', task.utterance || task);
})</script>"""


class Handler(FileHandler):
    told: ClassVar[dict[str, str]] = {}  # "task" and "reward", once the page has sent them

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path == "/tell":
            self.told.update({name: values[0] for name, values in parse_qs(url.query).items()})
            self.send_html(b"")
        elif url.path.endswith(".html"):
            self.send_html(Path(self.translate_path(url.path)).read_bytes() + _HARNESS.encode())
        else:
            super().do_GET()


def download_pages(folder: Path) -> Path:
    """Returns the folder to serve. Pages that are already there are kept."""
    html = folder / "miniwob/html"
    if not html.is_dir():
        subprocess.run(
            [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder, "miniwob==1.1.0"], check=True
        )
        with zipfile.ZipFile(next(folder.glob("miniwob-*.whl"))) as wheel:
            wheel.extractall(folder, [name for name in wheel.namelist() if name.startswith("miniwob/html/")])
    return html
