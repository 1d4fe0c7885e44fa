"""What the UI shows of a task, and what it says of copying."""

import os
import sys

import pytest

from kitfox.conversation import events, history
from kitfox.conversation.records import Answer, Task
from kitfox.tui.commands import SUMMARIES
from kitfox.tui.dialogs import DialogUser
from kitfox_core.consent import Question

pytestmark = pytest.mark.slow
MARKUP = "[/b] [@click=app.quit]x[/]"


async def test_plan_sources_proof_help_and_models_fit_a_small_screen_as_text(opened, model):
    url = "http://127.0.0.1/fox"
    proof = {"kind": "answer", "quotes": [{"quote": f"It is {MARKUP}", "url": url}]}
    model.names.insert(0, "other:latest")
    async with opened() as screen:
        await screen.until("ready")
        for event in [
            events.Plan("answer", MARKUP, ("fennec weight",)),
            events.StepFinished("read", "ok", "", meta={"url": url, "title": MARKUP}),
            events.StepFinished("read", "404", "", True, {"url": f"{url}/gone"}),
            Answer("See ![a](b) and [c](d) &amp; [1]", sources=[{"title": MARKUP, "url": url}], proof=proof),
        ]:
            await screen.app.show(event)
        await screen.until(f"“It is {MARKUP}” [1]")
        for words in (f"Plan: {MARKUP}", "Search: fennec weight", f"Read 1 page: {MARKUP}", "Proof: the sources"):
            assert words in screen.text
        await screen.until("See ![a](b) and [c](d) &amp; [1]")
        await screen.press("f1")
        await screen.until("Esc closes")
        assert all(summary in screen.text for summary in [*SUMMARIES.values(), "this corrects it"])
        await screen.press("escape")
        await screen.send("/model")
        await screen.until("● scripted:latest (current)")
        assert "○ other:latest" in screen.text


async def test_y_and_n_answer_an_approval_unless_they_are_part_of_a_word(opened, monkeypatch):
    async with opened() as screen:

        async def choice(before, keys):
            await screen.press(*before)
            asking = screen.app.run_worker(DialogUser(screen.app, False).approve(Question("submit", "site", "buy")))
            await screen.until("Allow once (y)")
            await screen.press(*keys)
            chosen = await asking.wait()
            await screen.until(lambda: "Allow once" not in screen.text)
            return chosen

        monkeypatch.setattr("kitfox.tui.dialogs._PAUSE_SECONDS", 30)
        assert [await choice("", "y"), await choice("", "n")] == ["once", "no"]
        assert await choice("", [*"why", "escape"]) == await choice("wh", ["y", "escape"]) == "no"


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for xclip")
@pytest.mark.parametrize(("status", "said"), [(0, "Copied the answer."), (1, "Asked the terminal")])
async def test_copied_is_said_only_when_a_program_confirms_it(opened, home, tmp_path, monkeypatch, status, said):
    (tmp_path / "xclip").write_text(f"#!/bin/sh\ncat > {tmp_path}/pasted\nexit {status}\n")
    (tmp_path / "xclip").chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    for name, value in {"DISPLAY": "absent", "WAYLAND_DISPLAY": "", "SSH_CONNECTION": ""}.items():
        monkeypatch.setenv(name, value)
    conversation = history.Conversation.new(home / "history")
    conversation.add(Task("What?"))
    conversation.add(Answer("Café"))
    async with opened(conversation) as screen:
        await screen.press("ctrl+y")
        await screen.until(lambda: any(it.message.startswith(said) for it in screen.app._notifications))
    assert (tmp_path / "pasted").read_text("utf-8") == "Café"
