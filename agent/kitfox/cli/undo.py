"""`kitfox undo`: puts back what the last task of a conversation has changed, with no model."""

from argparse import ArgumentParser, Namespace

from kitfox.cli import reporting
from kitfox.cli.shared import load_settings
from kitfox.conversation import history
from kitfox.conversation.report import Report
from kitfox.tools.user import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", default="", metavar="ID", help="the conversation (default: the last)")
    parser.add_argument("--json", action="store_true", help="print one JSON object, as `run` does")


def run(args: Namespace) -> int:
    from kitfox.loop.moves import undoing
    from kitfox.session import open_session

    settings = load_settings(args).settings
    conversation = history.find(settings.agent.history_dir, args.id)
    undoing.last_writes(conversation.records)  # with none, nothing need be started

    async def work() -> Report:
        async with open_session(settings, Terminal(args.yes), thinks=False, first_url="") as session:
            return await reporting.follow(session.agent_without_model(conversation).undo(), conversation)

    return reporting.show(work, conversation, settings, args, needs_model=False).status
