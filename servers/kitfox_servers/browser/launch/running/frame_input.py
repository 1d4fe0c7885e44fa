"""Firefox gives input only to frames in the process of the one that it is sent to, so that must be the right one."""

from contextlib import suppress

from playwright.async_api import Error

from kitfox_servers.browser.launch.running.keeper import Message
from kitfox_servers.browser.launch.running.wire import Wire

# The frame at a point, or with none the one that has the keyboard, and where its corner is. A press focuses it.
_INNER_FRAME = """(x, y, presses) => {
  const pick = root => (x === null ? root.activeElement : root.elementFromPoint(x, y));
  let el = pick(document);
  for (let inner; el && el.shadowRoot && (inner = pick(el.shadowRoot)) && inner !== el; ) el = inner;
  if (!el || !el.contentWindow) return [];
  if (presses && el.getRootNode().activeElement !== el) el.focus({ preventScroll: true });
  const box = el.getBoundingClientRect(), style = getComputedStyle(el);
  const left = box.left + el.clientLeft + parseFloat(style.paddingLeft);
  return [el.contentWindow, left, box.top + el.clientTop + parseFloat(style.paddingTop)];
}"""

Point = tuple[float, float]


class FrameInput:
    """That of one tab."""

    def __init__(self, browser: Wire, top: str) -> None:
        self._browser, self._top = browser, top
        self._pointer: Point = (0, 0)
        self._grab: tuple[str, Point] | None = None  # the frame in which a button is down, and its corner

    async def _frame_at(self, point: Point | None, presses: bool = False) -> tuple[str, Point]:
        frame, left, top = self._top, 0.0, 0.0
        with suppress(Error):  # a frame has gone
            while True:
                at = [{"type": "number", "value": it} for it in (point[0] - left, point[1] - top)] if point else []
                found = await self._browser.call(
                    "script.callFunction",
                    functionDeclaration=_INNER_FRAME,
                    arguments=[*(at or [{"type": "null"}] * 2), {"type": "boolean", "value": presses}],
                    target={"context": frame, "sandbox": "kitfox"},
                    awaitPromise=False,
                )
                if not (inner := found.get("result", {}).get("value")):
                    break
                window, *corner = (it["value"] for it in inner)
                frame, left, top = window["context"], left + float(corner[0]), top + float(corner[1])
        return frame, (left, top)

    async def aimed(self, params: Message) -> Message:
        """The parameters of Playwright's `input.performActions`, which has one source, for the right frame."""
        [source] = params["actions"]
        actions, kinds = source["actions"], {it["type"] for it in source["actions"]}
        if source["type"] == "key":
            return params | {"context": (await self._frame_at(None))[0]}
        self._pointer = next(((it["x"], it["y"]) for it in reversed(actions) if "x" in it), self._pointer)
        frame, (left, top) = place = self._grab or await self._frame_at(self._pointer, "pointerDown" in kinds)
        self._grab = None if "pointerUp" in kinds else place if "pointerDown" in kinds else self._grab
        moved = [it | {"x": it["x"] - left, "y": it["y"] - top} if "x" in it else it for it in actions]
        return params | {"context": frame, "actions": [source | {"actions": moved}]}
