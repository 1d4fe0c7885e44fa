"""`kitfox doctor --tasks`: scores the model in force on the sample tasks."""

import tempfile
from argparse import Namespace

from kitfox.cli import reporting
from kitfox.conversation.history import Conversation
from kitfox.loop.observe import site_map
from kitfox.sample_tasks import site as sample
from kitfox.sample_tasks.tasks import TASKS
from kitfox.session import open_session
from kitfox.tools.user import User
from kitfox_core.settings import Settings

_MOST_STEPS = 12


def _confined(settings: Settings, url: str, folder: str) -> Settings:
    """Every write is agreed to, so the browser gets no login, no other tool, and no site but the sample."""
    return Settings.model_validate(
        {
            "model": settings.model,
            "browser": settings.browser.model_dump(include={"engine", "executable", "headless"}),
            "agent": settings.agent.model_dump() | {"history_dir": folder, "max_steps": _MOST_STEPS},
            "reading": settings.reading,
            "sites": {"allow": [url.removeprefix("http://")]},
            "files": {"download_dir": folder},
            "searxng": {"url": url},
            "search": {"provider": "searxng", "fallback": False},
        }
    )


async def _score(settings: Settings, site: sample.Site) -> int:
    passed = 0
    async with open_session(settings, User(agrees=True)) as session:
        for name, task in TASKS.items():
            site.records, conversation = sample.fresh_records(), Conversation.new(settings.agent.history_dir)
            agent = await session.agent(conversation)
            report = await reporting.follow(agent.turn(task.text, f"{site.url}/orders"), conversation, lambda _: None)
            await session.toolbox.close_tabs(report.tabs)
            fault = task.fault(report.answer, site.records)
            passed += not fault
            cause = f": {report.answer.text}" if report.answer.outcome == "failed" else ""
            print(
                f"{'FAIL' if fault else 'ok':<5}{name:<15}{report.seconds:>5.0f} s  {fault}{cause}".rstrip(), flush=True
            )
    print(f"{settings.model.name}: {passed} of {len(TASKS)}")
    return passed


def run(settings: Settings, args: Namespace) -> int:
    with sample.serve() as site, tempfile.TemporaryDirectory() as folder:
        own = _confined(settings, site.url, folder)
        try:
            return int(reporting.execute(lambda: _score(own, site), own, args) < len(TASKS))
        finally:
            site_map.path_of(site.url, "").unlink(missing_ok=True)
