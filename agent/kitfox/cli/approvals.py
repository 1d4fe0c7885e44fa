"""`kitfox approvals`: what the user has allowed for always."""

from argparse import ArgumentParser, Namespace

from kitfox.tools import saved_approvals
from kitfox_core.errors import UsageError
from kitfox_core.secret_store import bound_origin


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--forget", metavar="SITE", help="ask again on this site")


def run(args: Namespace) -> int:
    given = saved_approvals.read()
    if args.forget:
        gone = {(topic, site) for topic, site in given if site in (args.forget, bound_origin(args.forget))}
        if not gone:
            raise UsageError(f"Nothing is allowed for always on {args.forget}. `kitfox approvals` lists the sites.")
        saved_approvals.change(lambda latest: latest - gone)
        given -= gone
    print("\n".join(sorted(f"{site}  {topic}" for topic, site in given)) or "Nothing is allowed for always.")
    return 0
