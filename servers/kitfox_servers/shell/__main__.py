import asyncio
import sys

from kitfox_core import logs, tuning
from kitfox_core.settings import inherited
from kitfox_servers.shell.server import serve

tuning.tune_process()
settings = inherited()
logs.configure(settings.logging.level)
asyncio.run(serve(settings, flags=sys.argv[1]))
