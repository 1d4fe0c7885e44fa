import pytest

from kitfox_core.model import Message, Request, ToolSpec, connect


@pytest.mark.parametrize(
    ("name", "own", "wanted", "sent"),
    [
        ("qwen3.5:9b", {}, None, {"temperature": 0.7, "top_p": 0.8, "presence_penalty": 1.5}),
        ("qwen3.5:9b", {}, 0, {"temperature": 0.7, "presence_penalty": 0}),
        ("smollm3", {"seed": 3}, None, {"temperature": 0.6, "top_p": 0.95, "seed": 3}),
        ("smollm3", {}, 0, {"temperature": 0}),
        ("qwen3.5:9b", {"temperature": 0.1}, None, {"temperature": 0.1, "top_p": None}),
        ("unheard-of", {}, None, {"temperature": 0, "top_p": None}),
    ],
)
async def test_a_family_gets_its_makers_settings_unless_the_user_has_their_own(model, name, own, wanted, sent):
    model.names.append(name)
    model.replies = ["Hi"]
    client = connect(model.settings.model_copy(update={"name": name, **own}))
    await client.complete(Request([Message("user", "Hello")], 20, temperature=wanted))
    assert {key: model.chats[0]["options"].get(key) for key in sent} == sent


@pytest.mark.parametrize("form", [{"schema": {"type": "object"}}, {"tools": [ToolSpec("click", "", {})]}])
async def test_a_reply_that_must_copy_has_no_presence_penalty_and_the_model_stays_loaded(model, form):
    model.names.append("qwen3.5:9b")
    model.capabilities.append("tools")
    model.replies = ["{}"]
    client = connect(model.settings.model_copy(update={"name": "qwen3.5:9b"}))
    await client.complete(Request([Message("user", "Hello")], 20, **form))
    assert (model.chats[0]["options"]["presence_penalty"], model.chats[0]["keep_alive"]) == (0, "1h")
