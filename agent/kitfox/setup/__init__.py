"""Finds or gets the browser, Ollama and the model. Heavy libraries load only when something is missing."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from kitfox.setup.browser import ensure_browser
from kitfox.setup.terminal import Ask, Say
from kitfox_core.settings import Settings

__all__ = ["prepared"]


@contextmanager
def prepared(
    settings: Settings, ask: Ask, say: Say, *, browser: bool = True, model: bool = True, review: bool = False
) -> Iterator[None]:
    """Get whatever is missing, and keep the model's server up until the block ends.

    Every download is put to `ask` first. If the user accepts another model, `settings.model.name` changes in place.
    With `review`, what is already there is looked at too: the model is timed, and Camoufox is offered.
    Enter it before starting an event loop.
    """
    with ExitStack() as stack:
        is_elsewhere = settings.browser.endpoint or settings.running_browser()
        if browser and not is_elsewhere and "browser" not in settings.mcp_servers:
            ensure_browser(settings.browser, ask, say, review)
        if model:
            from kitfox.setup.model import ensure_model, report_speed
            from kitfox.setup.ranking_model import ensure_ranking_model
            from kitfox.setup.server import serving

            stack.enter_context(serving(settings.model, ask, say))
            is_new = settings.model.provider == "ollama" and ensure_model(settings.model, ask, say)
            if is_new or review:
                report_speed(settings.model, ask, say)
            ensure_ranking_model(settings.agent, ask, say)
        yield
