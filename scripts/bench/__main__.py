"""Measures kitfox. `python scripts/bench NAME --help` says what a benchmark needs and which options it takes."""

import argparse
import importlib
import sys
from pathlib import Path

from kitfox_core import tuning
from kitfox_core.errors import KitfoxError

# A module has either a `SUITE`, or `run(args)` and perhaps `add_arguments(parser)`. Only the chosen one is imported,
# because the memory benchmarks measure this process.
BENCHMARKS = {
    "miniwob": ("suites.miniwob", "tasks: MiniWoB++"),
    "webarena": ("suites.webarena", "tasks: WebArena-Infinity's applications"),
    "research": ("suites.research", "tasks: questions that need several searches and pages"),
    "jobs": ("suites.jobs", "tasks: whole jobs in Django's admin site, Roundup, Gitea and DokuWiki"),
    "ranking": ("ranking.fit", "with no model: is the right move among the best six? It also fits the weights"),
    "notes": ("notes.fit", "with no model: does research accept a right note, and not a wrong one? It fits that"),
    "approvals": ("approvals", "with no model: how often is the user asked, in four real applications?"),
    "interfaces": ("speed.interfaces", "the time of each job through each interface, against the fastest peer"),
    "browser": ("speed.browser", "tokens and time for a look and a click, against other browser tools"),
    "scale": ("speed.scale", "time and memory on a page ten times larger"),
    "memory": ("speed.memory", "memory over many actions and tabs"),
    "batch": ("speed.batch", "a replay's time for each row, and how many forms it reports right on a busy machine"),
}


def _load(name: str, parser: argparse.ArgumentParser) -> None:
    """Give a benchmark's parser its description, its options and the function that runs it."""
    module = importlib.import_module(f"bench.{BENCHMARKS[name][0]}")
    parser.description = module.__doc__
    if hasattr(module, "SUITE"):
        from bench.runner import command

        command.add_suite_arguments(parser, module.SUITE)
        parser.set_defaults(run=lambda args: command.run_suite(module.SUITE, args))
    else:
        if hasattr(module, "add_arguments"):
            module.add_arguments(parser)
        parser.set_defaults(run=module.run)


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python scripts/bench", description=__doc__)
    parsers = parser.add_subparsers(dest="benchmark", metavar="NAME", required=True)
    for name, (_, summary) in BENCHMARKS.items():
        own = parsers.add_parser(name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
        if argv[:1] == [name]:
            _load(name, own)
    args = parser.parse_args(argv)
    try:
        args.run(args)
    except KitfoxError as error:
        print(f"bench: {error}", file=sys.stderr)
        return error.exit_status
    return 0


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])  # makes this folder the package `bench`
    tuning.tune_process()
    sys.exit(main(sys.argv[1:]))
