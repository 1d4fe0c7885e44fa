"""The names, commands, flags and tools of the first release still exist."""

import argparse
import importlib.util
import json
import pkgutil
from pathlib import Path

import pytest

from kitfox import cli
from kitfox.cli import reporting
from kitfox.conversation.history import Conversation
from kitfox.conversation.records import Answer
from kitfox_core.settings import Settings

V1 = json.loads((Path(__file__).with_name("v1") / "interface.json").read_text("utf-8"))
NAMES = [
    "kitfox.cli:main",
    "kitfox.setup:prepared",
    "kitfox_core:__version__",
    "kitfox_servers.search.provider:Provider",
    "kitfox_servers.search.tools:PROVIDERS",
    *(f"{module}:{name}" for module, names in V1["exports"].items() for name in names),
]


def commands_of(parser, name):
    """Each command and subcommand, with its flags and the choices of its arguments."""
    commands = {name: [flag for action in parser._actions for flag in action.option_strings]}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, subparser in action.choices.items():
                commands |= commands_of(subparser, f"{name} {word}")
        elif action.choices:
            commands[name] += [" ".join([*action.option_strings[:1], choice]) for choice in action.choices]
    return commands


def missing(old, new):
    """The keys of `old` that `new` lacks, and the parts that it lacks under the others."""
    gone = [name for name in old if name not in new]
    return gone + [f"{name}: {part}" for name in old if name in new for part in old[name] if part not in new[name]]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_can_be_imported(name):
    assert pkgutil.resolve_name(name)


@pytest.mark.parametrize(
    "package", ["kitfox", "kitfox_servers.browser", "kitfox_servers.search", "kitfox_servers.shell"]
)
def test_a_package_has_an_entry_for_python_m(package):
    assert importlib.util.find_spec(f"{package}.__main__")


def test_search_providers():
    assert set(pkgutil.resolve_name("kitfox_servers.search.tools:PROVIDERS")) >= {
        "searxng",
        "ddgs",
        "brave",
        "tavily",
        "exa",
    }


def test_commands_and_flags():
    offered = {}
    for name in cli.COMMANDS:  # only the chosen command's parser is built
        offered |= commands_of(cli._parser([name]), "kitfox")
    assert missing(V1["commands"], offered) == []


async def test_mcp_tools_and_their_arguments(tmp_path):
    offered = {}
    for server, style in [("search", "separate"), ("browser", "separate"), ("browser", "interact")]:
        settings = Settings(
            acting={"action_tool_style": style},
            browser={"toolsets": ["pointer", "debug", "cookies"]},
            files={"upload_dir": str(tmp_path)},
        )
        async with importlib.import_module(f"kitfox_servers.{server}.tools").open_tools(settings) as tools:
            offered |= {tool.name: tool.input_schema.get("properties", {}) for tool in tools.listed}
    assert missing(V1["tools"], offered) == []


@pytest.mark.parametrize(("outcome", "status"), [("done", 0), ("gave_up", 1), ("unfinished", 1), ("failed", 1)])
def test_exit_status_and_json_keys(outcome, status, tmp_path, capsys):
    async def events():
        yield Answer("Text.", outcome)

    settings = Settings(mcp_servers={"browser": {"command": "unused"}})  # so that setup looks for no browser
    args = argparse.Namespace(json=True, yes=False)
    conversation = Conversation.new(tmp_path)
    report = reporting.show(lambda: reporting.follow(events(), conversation), conversation, settings, args, False)
    assert report.status == status
    assert set(json.loads(capsys.readouterr().out)) >= {
        "answer", "outcome", "quote", "sources", "warnings", "steps", "prompt_tokens", "reply_tokens", "seconds",
        "conversation",
    }  # fmt: skip


def test_wrong_usage_exits_with_status_2():
    assert cli.main(["config", "set", "no.such_setting", "1"]) == 2
