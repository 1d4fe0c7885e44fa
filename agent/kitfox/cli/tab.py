"""`kitfox tab`: the browser from a shell. It imports little, since every command is a new process."""

import json
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from kitfox.cli import add_current_tab, add_read_only, add_shared_flags, tab_client
from kitfox_core.errors import UsageError

_TARGET = (
    "ref",
    {"metavar": "TARGET", "help": "a ref such as e12, or a visible label; label:2 for one that is a number"},
)
_COMMANDS: dict[str, tuple[str, list[tuple[str, dict[str, Any]]]]] = {
    "open": ("open a URL, or a search such as @wikipedia fennec", [("url", {"nargs": "+"})]),
    "read": (
        "show the page",
        [
            ("--mode", {"choices": ["snippet", "text", "urls", "structure", "tables"]}),
            ("--query", {"help": "show the passages that match best"}),
            ("--offset", {"type": int, "help": "go on from a view that was cut"}),
        ],
    ),
    "click": (
        "click and show what changed",
        [_TARGET, ("--double", {"action": "store_true"}), ("--right", {"action": "store_true"})],
    ),
    "hover": ("rest the pointer on something", [_TARGET]),
    "drag": ("drag one thing onto another", [_TARGET, ("to", {"metavar": "ONTO"})]),
    "fill": ("fill several fields", [("fields", {"nargs": "+", "metavar": "TARGET=VALUE"})]),
    "upload": ("give a file to a file field or its button", [_TARGET, ("file", {})]),
    "download": (
        "save what a link or a picture points to, or the file that the tab shows",
        [("ref", {"metavar": "TARGET", "nargs": "?", "help": "a ref, a link's label or a picture's text"})],
    ),
    "wait": ("wait until a text shows, or is gone", [("text", {}), ("--gone", {"action": "store_true"})]),
    "type": (
        "replace a field's text, set a slider, or with the target `focus` type at the cursor",
        [_TARGET, ("text", {}), ("--submit", {"action": "store_true"})],
    ),
    "select": ("choose from a list", [_TARGET, ("value", {})]),
    "press": ("press a key, such as Enter", [("key", {})]),
    "scroll": ("scroll", [("direction", {"nargs": "?", "choices": ["down", "up", "top", "bottom", "left", "right"]})]),
    "back": ("go back", []),
    "dialog": (
        "answer a confirm or prompt box",
        [("accept", {"choices": ["accept", "dismiss"]}), ("text", {"nargs": "?"})],
    ),
    "extract": ("fill a schema from the page", [("schema", {"nargs": "+", "help": "JSON, or field names"})]),
    "summarize": ("summarize the page, or answer a question from it", [("question", {"nargs": "?"})]),
    "screenshot": (
        "save a picture of the page",
        [
            ("file", {"nargs": "?", "help": "default: a new screenshot-N.png"}),
            ("--full-page", {"action": "store_true"}),
        ],
    ),
    "list": ("list the open tabs", []),
    "close": ("close the tab", []),
    "skill": (
        "install the instructions that teach a coding agent these commands",
        [
            ("folder", {"nargs": "?", "help": "its folder of skills (default: ~/.claude/skills and ~/.agents/skills)"}),
            ("--print", {"action": "store_true", "help": "print them instead"}),
        ],
    ),
    "stop": ("close all tabs and end the background server", []),
}


def _add_own_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--tab", default=SUPPRESS, metavar="NAME", help="a name of your choice, or an id such as t2")
    parser.add_argument("--json", default=SUPPRESS, action="store_true", help="print one JSON object")


def add_arguments(parser: ArgumentParser) -> None:
    _add_own_flags(parser)
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    for name, (summary, arguments) in _COMMANDS.items():
        command = actions.add_parser(name, help=summary, description=summary)
        for argument, options in arguments:
            command.add_argument(argument, **options)
        _add_own_flags(command)
        add_shared_flags(command)
        add_current_tab(command)
        add_read_only(command)


def _arguments(args: Namespace) -> dict[str, Any]:
    names = [name.lstrip("-").replace("-", "_") for name, _ in _COMMANDS[args.action][1]]
    given = {name: getattr(args, name) for name in names if name != "file"}
    match args.action:
        case "open":
            return {"url": " ".join(args.url)}
        case "back":
            return {"url": "back"}
        case "click":
            return {"ref": args.ref, "gesture": "double" if args.double else "right" if args.right else "click"}
        case "hover" | "drag":
            return given | {"gesture": args.action}
        case "upload":
            return given | {"file": str(Path(args.file).expanduser().absolute())}
        case "fill":
            if wrong := [pair for pair in args.fields if "=" not in pair]:
                raise UsageError(f'"{wrong[0]}" has no value. Write each field as TARGET=VALUE.')
            return {"fields": dict(pair.split("=", 1) for pair in args.fields)}
        case "dialog":
            return given | {"accept": args.accept == "accept"}
        case "extract":
            return {"schema": args.schema if args.schema[1:] else args.schema[0]}
    return given


def _save(image: str, name: str | None) -> str:
    import base64
    import itertools

    from kitfox_core.paths import write_private

    unused = (path for number in itertools.count(1) if not (path := Path(f"screenshot-{number}.png")).exists())
    path = Path(name) if name else next(unused)
    if path.is_file() or (path.parent.is_dir() and not path.exists()):
        write_private(path, base64.b64decode(image), keeps_rights=True)
    else:  # a pipe, or a place whose error the system can name
        path.write_bytes(base64.b64decode(image))
    return str(path.absolute())


def run(args: Namespace) -> int:
    if getattr(args, "tab", None) == "":
        raise UsageError("--tab needs a name. Leave it out to use the tab that was last opened.")
    if args.action == "skill":
        from kitfox.cli import agent_skill

        return agent_skill.run(args.folder, args.print)
    if args.current_tab and args.action in ("open", "list", "stop"):
        raise UsageError(f"`kitfox tab {args.action}` takes no --current-tab. Try: kitfox tab read --current-tab")
    request = {
        "command": args.action,
        "from_current": args.current_tab,
        "tab": getattr(args, "tab", ""),
        "arguments": _arguments(args),
    }
    reply = tab_client.send(request, args)
    if image := reply.pop("image", None):
        reply["text"] = reply["file"] = _save(image, args.file)
    if getattr(args, "json", False):
        print(json.dumps(reply))
    else:
        print(reply["text"], file=sys.stdout if reply["ok"] else sys.stderr)
    return 0 if reply["ok"] else 1
