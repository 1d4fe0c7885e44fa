import asyncio
import sys

from kitfox_core import garbage, logs
from kitfox_core.settings import inherited
from kitfox_servers.shell.server import serve

garbage.collect_rarely()
settings = inherited()
logs.configure(settings.logging.level)
asyncio.run(serve(settings, flags=sys.argv[1]))
