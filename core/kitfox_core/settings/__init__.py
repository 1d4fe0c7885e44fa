"""Settings: their shape, their layers and saving one."""

from kitfox_core.settings.layers import Loaded, child_environment, inherited, load
from kitfox_core.settings.save import save
from kitfox_core.settings.schema import Settings

__all__ = ["Loaded", "Settings", "child_environment", "inherited", "load", "save"]
