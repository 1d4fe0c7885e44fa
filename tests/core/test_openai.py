"""The client for llama.cpp's server, LM Studio and vLLM, against replies in their shapes."""

import json
import socket

import pytest

from kitfox_core.model import (
    BadReply,
    Message,
    ModelError,
    PromptTooLong,
    Request,
    ToolCall,
    ToolSpec,
    ToolsRefused,
    connect,
)
from kitfox_core.settings.schema import ModelSettings
from support.model import as_json
from support.site import Page, closed_port_url

HELLO = Request([Message("user", "Hello")], 20)


def stream(*deltas, finish="stop"):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    chunks += [{"choices": [{"delta": {}, "finish_reason": finish}]}]
    chunks += [{"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 3}}]
    lines = [": keep-alive", *(f"data: {json.dumps(chunk)}" for chunk in chunks), "data: [DONE]"]
    return Page("\n\n".join(lines), type="text/event-stream")


@pytest.fixture
def client(site):
    site.add("/v1/models", as_json({"data": [{"id": "m"}]}))
    return connect(ModelSettings(name="m", provider="openai", host=f"{site.url}/v1", api_key="key"))


@pytest.mark.parametrize(
    ("route", "reply", "tools"),
    [
        ("/props", {"default_generation_settings": {"n_ctx": 4096}, "chat_template": "{{ messages }}"}, False),
        ("/props", {"default_generation_settings": {"n_ctx": 4096}, "chat_template": "{% if tools %}"}, True),
        ("/v1/models", {"data": [{"id": "m", "max_model_len": 4096}]}, True),
        ("/api/v0/models/m", {"loaded_context_length": 4096}, True),
    ],
)
async def test_finds_the_window_in_each_servers_own_place(site, client, route, reply, tools):
    site.add(route, as_json(reply))
    info = await client.info()
    assert (info.window, info.tools) == (4096, tools)


async def test_joins_a_call_streamed_in_pieces_and_pairs_results_with_calls(site, client):
    pieces = [{"name": "search", "arguments": '{"que'}, {"arguments": 'ry": "fox"}'}]
    deltas = [{"reasoning_content": "Hm."}, *({"tool_calls": [{"index": 0, "function": piece}]} for piece in pieces)]
    site.add("/v1/chat/completions", stream(*deltas, finish="tool_calls"))
    earlier = ToolCall("search", {"query": "hen"})
    messages = [Message("user", "Go"), Message("assistant", "", earlier), Message("tool", "Nothing.", earlier)]
    reply = await client.complete(Request(messages, 20, [ToolSpec("search", "", {"type": "object"})]))
    assert (reply.calls, reply.thinking, reply.usage.prompt_tokens) == (
        [ToolCall("search", {"query": "fox"})],
        "Hm.",
        9,
    )
    (seen,) = site.requests("/v1/chat/completions")
    sent = json.loads(seen.body)["messages"]
    assert sent[1]["tool_calls"][0]["id"] == sent[2]["tool_call_id"] and seen.headers["Authorization"] == "Bearer key"


async def test_sends_a_schema(site, client):
    site.add("/v1/chat/completions", stream({"content": "{"}, {"content": "}"}))
    assert (await client.complete(Request(HELLO.messages, 20, schema={"type": "object"}))).text == "{}"
    assert json.loads(site.seen[-1].body)["response_format"]["json_schema"]["schema"] == {"type": "object"}


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (
            as_json({"error": {"message": "the request exceeds the available context size"}}, 400),
            PromptTooLong,
            "window",
        ),
        (as_json({"error": "no"}, 401), ModelError, "model.api_key"),
        (stream({"content": "cut"}, finish=None), BadReply, "broke off"),
    ],
)
async def test_failures_name_the_mend(site, client, reply, kind, words):
    site.add("/v1/chat/completions", reply)
    with pytest.raises(kind, match=words):
        await client.complete(HELLO)


async def test_a_server_that_is_down_is_named():
    with pytest.raises(ModelError, match=r"model\.host"):
        await connect(ModelSettings(provider="openai", host=closed_port_url())).info()


async def test_roles_alternate_as_gemma_and_mistral_demand(site, client):
    site.add("/v1/chat/completions", stream({"content": "Hi"}))
    call = ToolCall("search", {})
    messages = [Message("user", "A"), Message("user", "B"), Message("assistant", "", call), Message("tool", "C", call)]
    await client.complete(Request([*messages, Message("user", "D")], 20))
    sent = [(message["role"], message["content"]) for message in json.loads(site.seen[-1].body)["messages"]]
    assert sent == [("user", "A\n\nB"), ("assistant", ""), ("tool", "C\n\nD")]


async def test_schema_output_in_reasoning_content_is_the_reply(site, client):
    site.add("/v1/chat/completions", stream({"reasoning_content": '{"a"'}, {"reasoning_content": ": 1}"}))
    assert (await client.complete(Request(HELLO.messages, 20, schema={"type": "object"}))).text == '{"a": 1}'


@pytest.mark.parametrize(
    ("reason", "kind"),
    [
        ('"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set', ToolsRefused),
        ("Conversation roles must alternate user/assistant/user/assistant", ModelError),
    ],
)
async def test_a_refusal_shows_the_servers_own_reason(site, client, reason, kind):
    site.add("/v1/chat/completions", as_json({"object": "error", "message": reason, "code": 400}, 400))
    with pytest.raises(kind, match=reason):
        await client.complete(HELLO)


async def test_localhost_is_reached_without_a_look_up_that_tries_ipv6_first(site, monkeypatch):
    site.add("/v1/models", as_json({"data": [{"id": "m"}]}))
    asked, look_up = [], socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *a, **k: asked.append(host) or look_up(host, *a, **k))
    client = connect(ModelSettings(provider="openai", host=site.url.replace("127.0.0.1", "localhost")))
    assert await client.installed() == ["m"]
    assert not {"localhost", b"localhost"} & set(asked) and site.seen[0].headers["Host"].startswith("localhost:")


async def test_a_picture_follows_a_tools_reply_as_the_users(client, site):
    site.add("/props", as_json({"modalities": {"vision": True}}))
    site.add("/v1/chat/completions", stream({"content": "Blue"}))
    look = ToolCall("screenshot", {})
    await client.complete(
        Request([*HELLO.messages, Message("assistant", "", look), Message("tool", "Here", look, b"PNG")], 20)
    )
    *_, reply, picture = json.loads(site.requests("/v1/chat/completions")[0].body)["messages"]
    assert (reply["content"], picture["role"], (await client.info()).vision) == ("Here", "user", True)
    assert picture["content"][1] == {"type": "image_url", "image_url": {"url": "data:image/png;base64,UE5H"}}
