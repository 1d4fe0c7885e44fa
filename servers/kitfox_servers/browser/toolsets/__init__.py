"""Tools that are off by default, so that the usual list stays short."""

from kitfox_servers.browser.toolsets import cookies, debug, pointer

TOOLSETS = {"pointer": pointer.add, "debug": debug.add, "cookies": cookies.add}
