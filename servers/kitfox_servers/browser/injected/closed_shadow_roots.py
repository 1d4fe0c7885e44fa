"""Closed shadow roots written in markup. No script attached them, so only Chromium's protocol can hand them over."""

from playwright.async_api import Page

from kitfox_servers.browser.injected import script


async def adopt_roots(page: Page, suspects: int) -> bool:
    """Give the page script the roots of the elements that its last walk suspected. Returns whether there were any."""
    session, found = await page.context.new_cdp_session(page), False
    try:
        for index in range(suspects):
            host = await session.send("Runtime.evaluate", {"expression": script.expression("suspect", index=index)})
            if not (handle := host["result"].get("objectId")):
                continue
            node = (await session.send("DOM.describeNode", {"objectId": handle, "depth": 0}))["node"]
            for root in node.get("shadowRoots", []):
                if root["shadowRootType"] == "closed":
                    inner = await session.send("DOM.resolveNode", {"backendNodeId": root["backendNodeId"]})
                    adopt = {"objectId": inner["object"]["objectId"], "functionDeclaration": script.ADOPT_ROOT}
                    await session.send("Runtime.callFunctionOn", adopt)
                    found = True
    finally:
        await session.detach()
    return found
