"""Counts the approval questions of everyday work in four real applications, with no model.

Reading should ask nothing, and a change once. The steps are model-labelled. Gitea must be on PATH.
"""

import asyncio
import re
import statistics
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

from bench import apps
from bench.runner.counting_user import CountingUser
from bench.sites import django_admin, gitea, roundup
from kitfox.tools.approvals import Approvals
from kitfox.tools.toolbox import Toolbox, open_toolbox
from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings, load

# A first path, then patterns for labels. `=` gives a field a value, and a last `!` presses Enter in it.
READING = {
    "django": [
        "/ > Users > Search=weber! > hweber > History",
        "/auth/user/ > ^2$ > Email address > ^Yes$",
        "/auth/group/ > Add group > ^Home$ > Redirects > ^Change$",
    ],
    "roundup": ["/ > Search=logo! > blurry", "/ > Show Unassigned > Show All > credit notes", "/issue5 > Your Details"],
    "gitea": [
        "/explore/repos > Search=bird! > ^birdlog > ^Issues",
        "/nadia/tidewatch/issues > Closed > Open > blank in Firefox",
        "/suki/knitchart > Releases > ^Code > Commit > Activity",
    ],
    "dokuwiki": ["/doku.php?id=start > Search=tea! > Recent Changes > Sitemap", "/doku.php?id=start > Old revisions"],
}
CHANGES = {
    "django": [
        "/auth/group/ > Add group > ^Name=Auditors > ^Save$",
        "/auth/user/?q=tokafor > tokafor > Last name=Bell > ^Save$",
        "/auth/group/ > Interns > ^Delete > Yes, I",
    ],
    "roundup": ["/issue18 > Status=resolved > Submit Changes", "/issue5 > Your Details > Phone=555-0199 > Submit"],
    "gitea": [
        "/suki/knitchart > ^Star$",
        "/nadia/tidewatch/issues/7 > Reopen",
        "/nadia/tidewatch/milestones > New Milestone > Title=Winter > Create Milestone",
    ],
    "dokuwiki": ["/doku.php?id=start > Log In > Username={user} > Password={password}!"],
}


async def _questions(toolbox: Toolbox, site: str, task: str, is_verbose: bool) -> int:
    path, *steps = task.split(" > ")
    approvals = Approvals(toolbox, user := CountingUser(is_verbose))
    approvals.heard(site + path)
    tab = {"tab_id": (await approvals.call("open_tab", {"url": site + path})).meta["tab_id"]}
    for step in steps:
        pattern, _, value = step.partition("=")
        roles = ("textbox", "select") if value else ("link", "button", "clickable", "tab")
        controls = (await approvals.call("outline", tab)).meta["outline"]["controls"]
        fitting = [it for it in controls if it["role"] in roles and re.search(pattern, it["label"], re.I)]
        fitting.sort(key=lambda it: it["role"] == "clickable")  # such a box may only wrap a button
        if not fitting:
            raise KitfoxError(f"Nothing fits {pattern} in: {task}")
        if not value:
            output = await approvals.call("click", tab | {"ref": fitting[0]["ref"]})
        elif value.endswith("!"):
            output = await approvals.call(
                "type_into", tab | {"ref": fitting[0]["ref"], "text": value[:-1], "submit": True}
            )
        else:
            output = await approvals.call("fill_form", tab | {"fields": {fitting[0]["ref"]: value}})
        if output.error:
            raise KitfoxError(f"{step} failed in: {task}\n{output.text}")
    await approvals.call("wait_for_writes", tab)
    await approvals.call("close_tab", tab)
    print(f"{user.questions} {task}", flush=True)
    return user.questions


async def _measure(settings: Settings, sites: dict[str, str], wiki: apps.Wiki, is_verbose: bool) -> None:
    async with open_toolbox(settings) as toolbox:
        for kind, tasks in {"reading": READING, "changing": CHANGES}.items():
            counts = [
                await _questions(toolbox, sites[name], task.format(user=wiki.user, password=wiki.password), is_verbose)
                for name, own in tasks.items()
                for task in own
            ]
            print(f"{len(counts)} tasks of {kind}: median {statistics.median(counts):g}, most {max(counts)}\n")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--verbose", action="store_true", help="print each question")


def run(args: Namespace) -> None:
    with ExitStack() as stack:
        wiki = stack.enter_context(apps.dokuwiki({"start": "====== Start ======\nTea is at four."}))
        sites = {"dokuwiki": wiki.url, "django": stack.enter_context(django_admin.serve()).url}
        sites |= {"roundup": stack.enter_context(roundup.serve()).url, "gitea": stack.enter_context(gitea.serve()).url}
        asyncio.run(_measure(load().settings, sites, wiki, args.verbose))
