from kitfox_core.settings import inherited
from kitfox_servers.browser.tools import open_tools
from kitfox_servers.stdio import serve_stdio

serve_stdio(open_tools, inherited())
