"""A Firefox or Chromium with a window, started as its user would start it, and what that user can see and do."""

import asyncio
import json
import os
import shutil
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager

import lz4.block
import pytest

from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.launch.discover import NoBrowser, find_browser
from kitfox_servers.browser.launch.running import finding, wire
from support.site import closed_port_url

PREFERENCES = {
    "remote.prefs.recommended": False,
    "termsofuse.bypassNotification": True,
    "datareporting.policy.dataSubmissionEnabled": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "browser.shell.checkDefaultBrowser": False,
    "browser.sessionstore.interval": 100,
    "browser.sessionstore.interval.idle": 100,
    "browser.download.folderList": 2,
    "network.proxy.type": 1,  # to a closed port, so that nothing leaves this machine
    "network.proxy.socks": "127.0.0.1",
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
}


@contextmanager
def xvfb():
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1200x24", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


class UsersBrowser:
    def __init__(self, kind, folder, display, asks=False):
        """`asks`: Chrome's debugging is turned on by its switch, so that it asks about each connection."""
        self.kind, self.folder, self.downloads = kind, folder, folder / "Downloads"
        try:
            program = find_browser(BrowserSettings(engine=kind.replace("chrome", "chromium"))).executable
        except NoBrowser:
            pytest.skip(f"needs {kind}")
        self.downloads.mkdir(parents=True, exist_ok=True)
        nowhere = int(closed_port_url().rstrip("/").rpartition(":")[2])
        if kind == "firefox":
            own = PREFERENCES | {"browser.download.dir": str(self.downloads), "network.proxy.socks_port": nowhere}
            (folder / "user.js").write_text("".join(f"user_pref({json.dumps(it)[1:-1]});\n" for it in own.items()))
            flags = ["--no-remote", "--profile", folder, "--remote-debugging-port", "0"]
        else:
            (folder / "Local State").write_text(json.dumps({"devtools": {"remote_debugging": {"user-enabled": asks}}}))
            (folder / "Default").mkdir(exist_ok=True)
            saving = {"download": {"default_directory": str(self.downloads)}}
            (folder / "Default/Preferences").write_text(json.dumps(saving))
            flags = [
                "--no-sandbox",
                "--no-first-run",
                f"--user-data-dir={folder}",
                f"--proxy-server=127.0.0.1:{nowhere}",
            ]
            flags += [] if asks else ["--remote-debugging-port=0"]
        self._command, self._display, self._line = [program, *flags, "about:blank"], display, None

    def __enter__(self):
        environment = os.environ | {"DISPLAY": self._display}
        self.process = subprocess.Popen(self._command, env=environment, stderr=subprocess.DEVNULL)
        deadline = time.monotonic() + 60
        while not (address := finding._address_in(self.folder, self.kind)):
            assert time.monotonic() < deadline and self.process.poll() is None
            time.sleep(0.1)
        self.address = address
        return self

    def __exit__(self, *exc):
        self.process.terminate()
        self.process.wait()

    def section(self, container=""):
        return {"running": self.kind, "folder": str(self.folder), "container": container}

    @property
    def settings(self):
        return {"browser": {"default": "mine"}, "browsers": {"mine": self.section()}}

    @asynccontextmanager
    async def at_hand(self):
        """Keeps one connection for all that is done inside."""
        if self._line:
            yield self._line
            return
        self._line = line = wire.Wire(await wire.reach(self.address, self.kind == "firefox"), lambda _: None)
        try:
            yield line
        finally:
            self._line = None
            await line.call("keeper.leave")
            await line.close()

    async def open(self, url, container=0, window=False):
        """A new tab in front. `container` counts Firefox's, with 1 for Personal and 2 for Work."""
        async with self.at_hand() as line:
            if self.kind == "chrome":
                made = (await line.call("Target.createTarget", url=url, newWindow=window))["targetId"]
                while await self._run(line, made, "location.href + document.readyState") != f"{url}complete":
                    await asyncio.sleep(0.05)
                return made
            inside = (await line.call("browser.getUserContexts"))["userContexts"][container]["userContext"]
            made = await line.call("browsingContext.create", type="window" if window else "tab", userContext=inside)
            await line.call("browsingContext.navigate", context=made["context"], url=url, wait="complete")
            return made["context"]

    async def _run(self, line, tab, code):
        if self.kind == "firefox":
            wish = {"expression": code, "target": {"context": tab}, "awaitPromise": True, "userActivation": True}
            return (await line.call("script.evaluate", **wish))["result"].get("value")
        session = await line.call("Target.attachToTarget", targetId=tab, flatten=True)
        wish = wire.command("Runtime.evaluate", expression=code, awaitPromise=True, userGesture=True)
        try:
            return (await line.run(wish | session))["result"].get("value")
        finally:
            await line.call("Target.detachFromTarget", **session)

    async def run(self, tab, code):
        async with self.at_hand() as line:
            return await self._run(line, tab, code)

    async def tabs(self):
        """The address of each, by its id."""
        async with self.at_hand() as line:
            if self.kind == "chrome":
                found = await line.call("Target.getTargets", filter=[{"type": "page"}])
                return {it["targetId"]: it["url"] for it in found["targetInfos"]}
            found = await line.call("browsingContext.getTree", maxDepth=0)
            return {it["context"]: it["url"] for it in found["contexts"]}

    async def close(self, *tabs):
        async with self.at_hand() as line:
            for tab in tabs:
                if self.kind == "chrome":
                    await line.call("Target.closeTarget", targetId=tab)
                else:
                    await line.call("browsingContext.close", context=tab)

    def groups(self):
        """Firefox's: the tab group of each address that is in one, as it saves them for the next start."""
        file = self.folder / "sessionstore-backups/recovery.jsonlz4"
        windows = json.loads(lz4.block.decompress(file.read_bytes()[8:]))["windows"] if file.exists() else []
        names = {group["id"]: group["name"] for window in windows for group in window.get("groups", [])}
        tabs = (tab for window in windows for tab in window["tabs"] if tab["entries"] and "groupId" in tab)
        return {tab["entries"][-1]["url"]: names[tab["groupId"]] for tab in tabs}
