"""A person at an X display: real pointer and key events, through the XTEST extension."""

import asyncio
import ctypes
import ctypes.util
import os

import pytest
from PIL import ImageGrab

KEYS = {"\n": 0xFF0D, "\t": 0xFF09, "down": 0xFF54, "shift": 0xFFE1, "ctrl": 0xFFE3, "alt": 0xFFE9, "left": 0xFF51}
SHIFTED = set('~!@#$%^&*()_+{}|:"<>?')
ORIGIN = """() => new Promise(found => addEventListener('mousemove',
    event => found([event.screenX - event.clientX, event.screenY - event.clientY]), { once: true, capture: true }))"""


class Hands:
    def __init__(self):
        if not all(names := [ctypes.util.find_library(name) for name in ("X11", "Xtst")]):
            pytest.skip("needs libXtst")
        self.x, self.test = map(ctypes.CDLL, names)
        self.x.XOpenDisplay.restype, self.x.XKeysymToKeycode.restype = ctypes.c_void_p, ctypes.c_ubyte
        self.display = ctypes.c_void_p(self.x.XOpenDisplay(None))
        self.origins = {}

    def close(self):
        self.x.XCloseDisplay(self.display)

    async def _send(self, event, *arguments):
        getattr(self.test, f"XTestFake{event}Event")(self.display, *arguments, ctypes.c_ulong(0))
        self.x.XFlush(self.display)
        await asyncio.sleep(0.012)

    async def _origin(self, page):
        """Where the page's corner is on the screen."""
        if page not in self.origins:
            moved, step = asyncio.ensure_future(page.evaluate(ORIGIN)), 0
            async with asyncio.timeout(20):
                while not moved.done():
                    await self._send("Motion", -1, 900 + (step := step + 1) % 20, 600)
            self.origins[page] = moved.result()
        return self.origins[page]

    async def click(self, element):
        """`element` is one of Playwright's locators, which only says where it is."""
        await element.page.wait_for_load_state()
        await element.scroll_into_view_if_needed()
        (left, top), box = await self._origin(element.page), await element.bounding_box()
        await asyncio.sleep(0.15)
        await self._send(
            "Motion", -1, round(left + box["x"] + min(box["width"] / 2, 30)), round(top + box["y"] + box["height"] / 2)
        )
        for is_down in (1, 0):
            await self._send("Button", 1, is_down)
        await asyncio.sleep(0.15)

    async def press(self, *keys):
        codes = [self.x.XKeysymToKeycode(self.display, ctypes.c_ulong(KEYS.get(key) or ord(key))) for key in keys]
        for code, is_down in [*((it, 1) for it in codes), *((it, 0) for it in reversed(codes))]:
            await self._send("Key", code, is_down)

    async def type(self, text):
        for letter in text:
            await self.press(*["shift"] * (letter.isupper() or letter in SHIFTED), letter)
        await asyncio.sleep(0.1)

    async def answer_box(self, keys):
        """Wait for the browser to draw a box of its own over the page, which it dims, and press keys in it."""
        await self._send("Motion", -1, 500, 900)
        async with asyncio.timeout(60):
            while not 30 < ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).getpixel((500, 900))[0] < 150:
                await asyncio.sleep(0.1)
        await asyncio.sleep(1)  # it ignores keys that come at once
        await self.type(keys)

    async def fill(self, element, text):
        await self.click(element)
        await self.press("ctrl", "a")
        await self.type(text)
