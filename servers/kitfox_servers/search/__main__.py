from kitfox_core.settings import inherited
from kitfox_servers.search.tools import open_tools
from kitfox_servers.stdio import serve_stdio

if __name__ == "__main__":
    serve_stdio(open_tools, inherited())
