"""`kitfox sites`: what the agent has learnt of sites by looking round them."""

from argparse import ArgumentParser, Namespace

from kitfox.cli.shared import say
from kitfox.loop.observe import site_map
from kitfox_core import sites
from kitfox_core.errors import UsageError
from kitfox_core.text import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["list", "forget"], default="list")
    parser.add_argument("site", nargs="?", help="one site, such as example.com; without it, all")


def run(args: Namespace) -> int:
    known = site_map.listed()
    if args.site:
        wanted = [sites.pattern(args.site)]
        known = [it for it in known if (target := sites.target_of(it[0])) and sites.best_match(target, wanted)]
        if not known:
            raise UsageError(f"Nothing is known of {args.site}. `kitfox sites` lists what is.")
    for origin, profile, count in known:
        if args.action == "forget":
            site_map.path_of(origin, profile).unlink()
            print(f"Forgot {origin}")
        else:
            whose = f"  (profile {profile})" if profile else ""
            print(f"{origin}  {counted(count, 'place')}{whose}")
            for place in site_map.SiteMap.load(origin, profile).places if args.site else []:
                print(f"  {' > '.join(hop.label for hop in place.way) or place.start}")
    if not known:
        say("No site has been looked round yet.")
    return 0
