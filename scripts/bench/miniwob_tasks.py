"""MiniWoB++ through kitfox's own loop and tools: 10 steps, no time limit, success judged by the page.

The pages are the HTML in PyPI's `miniwob` (Liu et al. 2018, after Shi et al. 2017; MIT), fetched on first use.
"""

import asyncio
import functools
import subprocess
import sys
import zipfile
from argparse import Namespace
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from typing import ClassVar
from urllib.parse import parse_qs, urlsplit

from apps import serve
from episodes import Episode, arguments, open_player, report, results_file, run_all

from kitfox.cli.shared import asker, load_settings, say
from kitfox.setup import prepared
from kitfox_core.settings import Settings

CORE = """click-button click-link click-option click-checkboxes click-dialog-2 click-tab click-collapsible choose-list
enter-text enter-text-dynamic enter-password login-user read-table click-button-sequence multi-orderings
search-engine"""
# These need sight, dragging, hovering or a click at a place, none of which the default tools have.
NEED_SIGHT = """bisect-angle chase-circle circle-center click-color click-pie click-pie-nodelay click-shades click-shape
count-shape count-sides daily-calendar drag-box drag-circle drag-cube drag-items drag-items-grid drag-shapes
drag-shapes-2 drag-single-shape drag-sort-numbers draw-circle draw-line find-midpoint grid-coordinate highlight-text
highlight-text-2 hot-cold hover-shape identify-shape moving-items resize-textarea right-angle simon-says stock-market
text-editor tic-tac-toe use-colorwheel use-colorwheel-2 visual-addition"""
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
  tell('task', task.utterance || task);
})</script>"""


class Handler(SimpleHTTPRequestHandler):
    told: ClassVar[dict[str, str]] = {}

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path == "/tell":
            self.told.update({name: values[0] for name, values in parse_qs(url.query).items()})
            body = b""
        elif url.path.endswith(".html"):
            body = Path(self.translate_path(url.path)).read_bytes() + _HARNESS.encode()
        else:
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        return None

    def log_message(self, format: str, *args: object) -> None:
        """Requests stay out of the report."""


def pages(folder: Path) -> Path:
    html = folder / "miniwob/html"
    if not html.is_dir():
        subprocess.run(
            [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder, "miniwob==1.1.0"], check=True
        )
        with zipfile.ZipFile(next(folder.glob("miniwob-*.whl"))) as wheel:
            wheel.extractall(folder, [name for name in wheel.namelist() if name.startswith("miniwob/html/")])
    return html


async def main(args: Namespace, settings: Settings) -> None:
    html = pages(args.pages)
    every = sorted(path.stem for path in (html / "miniwob").glob("*.html"))
    tasks = args.only or (every if args.all else CORE.split())
    playable = [task for task in tasks if args.only or task not in NEED_SIGHT.split()]
    settings.agent.max_steps = 10
    with serve(functools.partial(Handler, directory=str(html))) as base:
        settings.searxng.url = base  # these tasks have no web to search
        async with open_player(settings, args.baseline) as (player, meter):

            async def play(episode: Episode) -> None:
                task, seed = episode.name.split()
                url, told = f"{base}/miniwob/{task}.html?seed={seed}", Handler.told
                told.clear()
                for _ in range(3):  # a visit may end before the page's load event
                    if "task" not in told:
                        await player.visit(url)
                await player.play(episode, [told["task"]], url, lambda: "reward" in told)
                episode.success = float(told.get("reward", 0)) >= 1  # partial credit is no success

            names = [f"{task} {seed}" for seed in args.seeds for task in playable]
            episodes = await run_all(names, play, meter, results_file(args, settings, "miniwob"))
    report(episodes, (len(tasks) - len(playable)) * len(args.seeds))


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--seeds", nargs="+", default=["1", "2", "3"])
    parser.add_argument("--all", action="store_true", help="every task; those that need sight count as failed")
    parser.add_argument("--pages", type=Path, default=Path("bench-results/miniwob"), help="where the pages are kept")
    options = parser.parse_args()
    loaded = load_settings(options).settings
    with prepared(loaded, asker(options), say):
        asyncio.run(main(options, loaded))
