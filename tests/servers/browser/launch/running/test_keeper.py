"""The process that holds the socket to the user's browser."""

import asyncio
import json

from websockets.asyncio.server import serve

from kitfox_servers.browser.launch.running import keeper, wire


async def test_a_firefox_that_is_still_starting_is_waited_for_and_left_free():
    async def firefox(socket):
        async for text in socket:
            command, answer = json.loads(text), {"result": {}}
            if command["method"] in asked:
                answer = {"error": "session not created", "message": "Maximum number of active sessions"}
            elif command["method"] == "session.new":
                await asyncio.sleep(keeper._COMMAND_SECONDS + 0.5)
            asked.append(command["method"])
            await socket.send(json.dumps({"id": command["id"], **answer}))

    asked = []
    async with serve(firefox, "127.0.0.1", 0) as server:
        address = f"ws://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}/session"
        line = wire.Wire(await wire.reach(address, is_shared=True), lambda _: None)
        await line.call("keeper.leave")
        await line.close()
    assert asked == ["session.new", "session.end"]
