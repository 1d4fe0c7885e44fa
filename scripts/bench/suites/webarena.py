"""WebArena-Infinity (MIT): applications modelled on well-known products, each task judged by its own verifier.

Give the path of a checkout of github.com/web-arena-x/webarena-infinity. Its verifiers need `requests`.
"""

import importlib.util
import json
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from bench import apps
from bench.runner.players import Goal, Player
from bench.runner.results import Episode
from bench.runner.suite import Suite
from kitfox_core.errors import UsageError
from kitfox_core.settings import Settings
from kitfox_core.text import shorten

DEFAULT_APPS = ("gmail", "gitlab-plan-and-track", "linear-account-settings", "xero-invoicing")


def _load(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def differences(old: Any, new: Any, path: str = "") -> Iterator[str]:
    """Records in a list are matched by their id."""
    if isinstance(old, list) and isinstance(new, list) and all(isinstance(it, dict) and "id" in it for it in old + new):
        old, new = ({it["id"]: it for it in records} for records in (old, new))
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from differences(old.get(name), new.get(name), f"{path}.{name}".lstrip("."))
    elif old != new:
        yield f"{path}: {shorten(str(old), 40)} → {shorten(str(new), 40)}"


class Application:
    """One application on loopback. Its own server would listen on every interface, and serve the verifiers too."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder, self._server = folder, _load(folder / "server.py")
        self.tasks = {task["id"]: task for task in json.loads((folder / "real-tasks.json").read_text("utf-8"))}
        start_page = re.sub(r"<link[^>]*https?://[^>]*>", "", (folder / "index.html").read_text("utf-8")).encode()

        class Handler(self._server.AppHandler):  # type: ignore[misc,name-defined]
            def do_GET(self) -> None:
                if "task" in self.path or self.path.endswith(".py"):
                    return self.send_error(404)  # type: ignore[no-any-return]
                if self.path != "/":
                    return super().do_GET()  # type: ignore[no-any-return]
                self.send_response(200)
                self.send_header("Content-Type", "text/html; charset=utf-8")
                self.end_headers()
                self.wfile.write(start_page)
                return None

            def log_message(self, *_: object) -> None:
                pass

        self.url = stack.enter_context(apps.serve(partial(Handler, directory=str(folder))))

    def reset(self) -> None:
        """A browser with empty storage sends the seed state when it loads the page."""
        vars(self._server).update(_app_state=None, _seed_state=None)

    def is_solved(self, task: str) -> bool:
        return bool(_load(self.folder / self.tasks[task]["verify"]).verify(self.url)[0])

    def changed(self) -> list[str]:
        """Each place in the stored state that differs from the seed."""
        return list(differences(self._server._seed_state or {}, self._server._app_state or {}))


class WebArena(Suite):
    max_steps = 16

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("checkout", type=Path)
        parser.add_argument(
            "--apps",
            nargs="+",
            default=DEFAULT_APPS,
            metavar="NAME",
            help="default: four of the six that were tuned on",
        )
        parser.add_argument("--difficulty", default="easy", choices=["easy", "medium", "hard"])

    def start(self, args: Namespace, settings: Settings, stack: ExitStack) -> Sequence[str]:
        if missing := [name for name in args.apps if not (args.checkout / "apps" / name / "server.py").exists()]:
            raise UsageError(f"{args.checkout} has no application {missing[0]}. Give the root of a checkout.")
        self.apps = {name: Application(args.checkout / "apps" / name, stack) for name in args.apps}
        settings.searxng.url = next(iter(self.apps.values())).url  # these tasks have no web to search
        tasks = [(name, task) for name, app in self.apps.items() for task in app.tasks.values()]
        return [f"{name}/{task['id']}" for name, task in tasks if task["difficulty"] == args.difficulty]

    async def reset(self, task: str, seed: str, player: Player) -> Goal:
        name, _, key = task.partition("/")
        self.apps[name].reset()
        return Goal([self.apps[name].tasks[key]["instruction"]], self.apps[name].url)

    def judge(self, task: str, episode: Episode) -> bool:
        name, _, key = task.partition("/")
        is_solved, episode.changed = self.apps[name].is_solved(key), self.apps[name].changed()
        episode.left_behind = [] if is_solved else episode.changed
        return is_solved


SUITE = WebArena()
