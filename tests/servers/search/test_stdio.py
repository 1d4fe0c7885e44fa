import os
import sys

from mcp import Client
from mcp.client.stdio import StdioServerParameters, stdio_client

from kitfox_core.settings import Settings, child_environment
from support.site import closed_port_url

FAKE_DDGS = """
class DDGS:
    def text(self, query, max_results):
        return [{"title": query, "href": "https://example.org/", "body": ""}]
"""


async def test_kitfox_serve_search(searxng, site):
    environment = {**os.environ, "KITFOX_SEARXNG__URL": site.url}
    server = StdioServerParameters(command=sys.executable, args=["-m", "kitfox", "serve", "search"], env=environment)
    async with Client(server) as client:
        [tool] = (await client.list_tools()).tools
        assert (tool.name, tool.input_schema["required"]) == ("search", ["query"])
        assert tool.input_schema["properties"]["max_results"] == {"type": "integer", "default": 5}

        searxng("results.json")
        result = await client.call_tool("search", {"query": "python json", "max_results": 2})
        assert not result.is_error and "🦊" in result.content[0].text
        assert len(result.meta["kitfox"]["results"]) == 2

        searxng("json-off.html", 403)
        result = await client.call_tool("search", {"query": "python json"})
        assert result.is_error and "search.formats" in result.content[0].text


async def test_the_spawned_server_tells_stderr_once_where_queries_go(tmp_path):
    package = tmp_path / "fakes" / "ddgs"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text(FAKE_DDGS)
    (package / "exceptions.py").write_text("DDGSException = RatelimitException = TimeoutException = OSError")
    settings = Settings(searxng={"url": closed_port_url()}, search={"fallback": True})
    environment = child_environment(settings) | {"PYTHONPATH": str(package.parent)}
    server = StdioServerParameters(command=sys.executable, args=["-P", "-m", "kitfox_servers.search"], env=environment)
    with (tmp_path / "stderr").open("w") as log:
        async with Client(stdio_client(server, errlog=log)) as client:
            for query in ("one", "two"):
                result = await client.call_tool("search", {"query": query})
                assert result.content[0].text.startswith(f"1. {query}")
                assert "public search engines" in result.meta["kitfox"]["notice"]
    assert (tmp_path / "stderr").read_text().count("public search engines") == 1
