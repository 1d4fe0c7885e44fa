"""`kitfox setup`."""

from argparse import ArgumentParser, Namespace

from kitfox.cli.shared import asker, load_settings, say
from kitfox.setup import prepared
from kitfox_servers.browser.launch.discover import find_browser


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--only", choices=["browser", "model"], help="get just this part; the model includes Ollama")


def run(args: Namespace) -> int:
    settings = load_settings(args).settings
    browser, model = args.only != "model", args.only != "browser"
    with prepared(settings, asker(args), say, browser=browser, model=model, review=True):
        if browser:
            found = find_browser(settings.browser)
            print(f"Browser: {found.engine} ({found.executable})")
        if model:
            print(f"Model: {settings.model.name} at {settings.model.host}")
    say("Ready. `kitfox doctor` tries each part.")
    return 0
