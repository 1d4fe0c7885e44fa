"""Offers to download the ranking model. The agent works without it, so nothing here is an error."""

from kitfox.setup.terminal import Ask, Say
from kitfox_core import encoder_files
from kitfox_core.settings.schema import AgentSettings
from kitfox_core.text import shorten


def ensure_ranking_model(settings: AgentSettings, ask: Ask, say: Say) -> None:
    name = settings.ranking_model
    if name.count("/") != 1 or encoder_files.find(name):
        return
    size = " (480 MB)" if name == AgentSettings().ranking_model else ""
    if ask(f"Download the ranking model {name}{size}? It finds controls and passages by their meaning."):
        try:
            encoder_files.download(name)
        except Exception as error:  # noqa: BLE001 - the hub's client raises many kinds
            say(f"Could not download {name} ({shorten(str(error), 100)}).")
