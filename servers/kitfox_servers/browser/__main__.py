from kitfox_core import tuning

tuning.tune_process()

from kitfox_core.settings import inherited  # noqa: E402
from kitfox_servers.browser.tools import open_tools  # noqa: E402
from kitfox_servers.stdio import serve_stdio  # noqa: E402

serve_stdio(open_tools, inherited())
