"""`kitfox approvals`: what the user has allowed for always."""

from argparse import ArgumentParser, Namespace

from kitfox import standing
from kitfox_core.errors import UsageError
from kitfox_core.vault import bound_origin


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--forget", metavar="SITE", help="ask again on this site")


def run(args: Namespace) -> int:
    given = standing.read()
    if args.forget:
        kept = {(topic, site) for topic, site in given if site not in (args.forget, bound_origin(args.forget))}
        if kept == given:
            raise UsageError(f"Nothing is allowed for always on {args.forget}. `kitfox approvals` lists the sites.")
        standing.write(given := kept)
    print("\n".join(sorted(f"{site}  {topic}" for topic, site in given)) or "Nothing is allowed for always.")
    return 0
