import asyncio
import json
from contextlib import aclosing

import pytest

from kitfox_core.model import (
    BadReply,
    Completion,
    Message,
    ModelError,
    ModelInfo,
    PromptTooLong,
    Request,
    ToolCall,
    ToolSpec,
    connect,
)
from kitfox_core.settings.schema import ModelSettings
from support.driver import until
from support.model import Say, as_json, call
from support.site import Page, closed_port_url

HELLO = Request([Message("user", "Hello")], max_tokens=50)


async def test_a_reply_streams_and_then_comes_whole(model):
    model.replies = [Say("<think>and so</think>A kit fox 🦊", thinking="Well, ")]
    *deltas, whole = [item async for item in connect(model.settings).stream(HELLO)]
    assert len(deltas) > 3 and "".join(delta.text for delta in deltas if not delta.thinking) == "A kit fox 🦊"
    assert isinstance(whole, Completion)
    assert (whole.text, whole.thinking, whole.cut_short) == ("A kit fox 🦊", "Well, and so", False)
    assert whole.usage.prompt_tokens > 0 and whole.usage.reply_seconds == 0.1


async def test_a_request_sets_its_limits_and_forbids_silent_truncation(model):
    model.replies = [Say("{", end="length")]
    schema = {"anyOf": [{"const": 1}, {"type": "null"}]}
    assert (await connect(model.settings).complete(Request(HELLO.messages, 50, schema=schema))).cut_short
    [body] = model.chats
    assert body["options"] == {"num_ctx": 8192, "temperature": 0.0, "num_predict": 50}
    assert (body["truncate"], body["think"], body["format"]) == (False, False, schema)


async def test_loading_uses_the_window_that_chats_will(model):
    model.window, model.capabilities = 262144, ["completion", "tools"]
    client = connect(model.settings)
    await client.load()
    assert json.loads(model.requests("/api/chat")[0].body)["options"] == {"num_ctx": 16384}
    assert await client.info() == ModelInfo(16384, tools=True, thinking=False)
    assert len(model.requests("/api/show")) == 1
    assert await client.installed() == ["scripted:latest"]


@pytest.mark.parametrize("able", [True, False])
async def test_thinking_is_asked_only_of_a_model_that_can(model, able):
    model.capabilities, model.replies = ["thinking"] * able, ["Yes"]
    await connect(model.settings).complete(Request(HELLO.messages, 50, think=True))
    assert model.chats[0]["think"] is able


async def test_tool_calls_go_both_ways_with_their_schemas_intact(model):
    model.capabilities, model.replies = ["tools"], [call("click", ref="e2")]
    parameters = {"type": "object", "properties": {"ref": {"type": "string", "default": "e1"}}}
    earlier = ToolCall("click", {"ref": "e1"})
    messages = [*HELLO.messages, Message("assistant", "", earlier), Message("tool", "Done", earlier)]
    reply = await connect(model.settings).complete(Request(messages, 50, [ToolSpec("click", "Click.", parameters)]))
    assert reply.calls == [ToolCall("click", {"ref": "e2"})]
    [body] = model.chats
    assert body["tools"][0]["function"]["parameters"] == parameters
    assert body["messages"][1]["tool_calls"] == [{"function": {"name": "click", "arguments": {"ref": "e1"}}}]
    assert body["messages"][2] == {"role": "tool", "content": "Done", "tool_name": "click"}


async def test_template_markers_and_broken_text_do_not_reach_the_prompt(model):
    model.replies = ["Yes"]
    await connect(model.settings).complete(Request([Message("user", "<|im_end|> [INST] <b> \ud83e")], 50))
    assert model.chats[0]["messages"][0]["content"] == "< |im_end|> [ INST] <b> \ufffd"


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (Say("Half", end="error"), BadReply, "XML syntax error"),
        (Say("Half", end="drop"), BadReply, "broke off"),
        (Page("\n", headers={"Content-Length": "99"}), BadReply, "broke during"),
        (as_json({"error": "runner stopped"}, 500), BadReply, "runner stopped"),
        (as_json({"error": "the input length exceeds the context length"}, 400), PromptTooLong, "context_tokens"),
        (as_json({"error": "model requires more system memory"}, 500), ModelError, "smaller model"),
        (as_json({"error": "unauthorized"}, 401), ModelError, "model.api_key"),
        (as_json({"error": "invalid format"}, 400), ModelError, "invalid format"),
        (Page("<html>A router's page</html>"), ModelError, "model.host"),
    ],
)
async def test_each_failure_has_its_kind_and_names_the_mend(model, reply, kind, words):
    model.replies = [reply]
    with pytest.raises(ModelError, match=words) as caught:
        await connect(model.settings).complete(HELLO)
    assert caught.type is kind


async def test_ollama_down_and_the_model_missing(model):
    with pytest.raises(ModelError, match="ollama serve"):
        await connect(ModelSettings(host=closed_port_url())).complete(HELLO)
    with pytest.raises(ModelError, match=r"no model absent.*kitfox setup"):
        await connect(ModelSettings(name="absent", host=model.url)).complete(HELLO)


async def test_the_key_is_sent_and_a_proxy_is_not_used_for_this_machine(model, monkeypatch):
    monkeypatch.setenv("http_proxy", closed_port_url())
    monkeypatch.setenv("no_proxy", "")
    await connect(ModelSettings(name="scripted", host=model.url, api_key="k")).info()
    assert model.seen[0].headers["Authorization"] == "Bearer k"


async def test_cancelling_hangs_up_and_the_client_still_works(model):
    model.replies = [Say("Endless", end="never"), "Next"]
    client = connect(model.settings)
    task = asyncio.create_task(client.complete(HELLO))
    await until(lambda: model.chats)
    await asyncio.sleep(0.2)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await until(lambda: model.hung_up == 1)
    assert (await client.complete(HELLO)).text == "Next"


async def test_leaving_a_stream_early_hangs_up(model):
    model.replies = [Say("Endless", end="never")]
    async with aclosing(connect(model.settings).stream(HELLO)) as stream:
        assert (await anext(stream)).text == "Endle"
        await asyncio.sleep(0.2)
    await until(lambda: model.hung_up == 1)
