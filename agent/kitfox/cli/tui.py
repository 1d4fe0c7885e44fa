"""`kitfox` with no command: the terminal UI."""

import sys
from argparse import Namespace
from contextlib import ExitStack

from kitfox.cli.shared import asker, load_settings, say
from kitfox.conversation import history
from kitfox.setup import prepared
from kitfox_core import logs
from kitfox_core.errors import UsageError


def run(args: Namespace) -> int:
    loaded = load_settings(args)
    settings, folder = loaded.settings, loaded.settings.agent.history_dir
    conversation = history.Conversation.new(folder) if args.resume is None else history.find(folder, args.resume)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError('The UI needs a terminal. Without one, use: kitfox run "your task"')
    # The browser's installers need the plain terminal. The UI gets the model itself.
    with prepared(settings, asker(args), say, model=False), ExitStack() as held, logs.open_log("kitfox") as log:
        from kitfox.tui.app import KitfoxApp

        logs.configure(settings.logging.level, log)
        app = KitfoxApp(settings, conversation, loaded.notices, args.yes, held)
        app.starts_from_tab = args.current_tab
        app.run()
    if app.conversation.records:
        say(f"Continue with: kitfox --resume {app.conversation.id}")
    return app.return_code or 0
