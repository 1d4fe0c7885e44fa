"""The command line of the benchmarks that use a model."""

import asyncio
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from probe_play import Person

from bench.runner.episodes import run_episodes
from bench.runner.players import open_player
from bench.runner.suite import Suite
from kitfox.cli import FLAG_DEFAULTS, add_shared_flags
from kitfox.cli.shared import asker, load_settings, say
from kitfox.setup import prepared
from kitfox_core.errors import UsageError
from kitfox_core.model import connect
from kitfox_core.settings import Settings


def add_suite_arguments(parser: ArgumentParser, suite: Suite) -> None:
    add_shared_flags(parser)
    parser.set_defaults(**FLAG_DEFAULTS)
    parser.add_argument("--results", type=Path, help="a JSON Lines file; episodes already in it are not run again")
    parser.add_argument("--only", nargs="+", metavar="TASK", help="run these tasks")
    parser.add_argument(
        "--seeds", nargs="+", default=suite.seeds, metavar="SEED", help="run each task once for each of these"
    )
    parser.add_argument("--played", action="store_true", help="play the model yourself, as in scripts/probe_play.py")
    suite.add_arguments(parser)


def results_file(args: Namespace, settings: Settings, benchmark: str) -> Path:
    model = "".join(letter if letter.isalnum() else "-" for letter in settings.model.name)
    agent = f"{settings.model.provider}-{settings.model.tool_mode}"
    path: Path = args.results or Path("bench-results") / f"{benchmark}-{model}-{agent}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def run_suite(suite: Suite, args: Namespace) -> None:
    settings = load_settings(args).settings
    settings.agent.max_steps = suite.max_steps
    with ExitStack() as stack:
        known = suite.start(args, settings, stack)
        if unknown := [task for task in args.only or () if task not in known]:
            raise UsageError(f"There is no task {unknown[0]}. Choose from: {' '.join(known)}")
        tasks = args.only or known
        settings.model.seed = settings.model.seed or 1
        if not args.played:
            stack.enter_context(prepared(settings, asker(args), say))
        results = results_file(args, settings, args.benchmark)

        async def play_all() -> None:
            model = Person(settings.model, is_small=False) if args.played else connect(settings.model)
            async with open_player(settings, model) as (player, meter):
                await run_episodes(suite, tasks, args.seeds, player, meter, results)

        asyncio.run(play_all())
