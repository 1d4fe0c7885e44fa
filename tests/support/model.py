"""A scripted model behind a server that streams as Ollama does."""

import json
import time
from dataclasses import dataclass, field

from kitfox_core.settings.schema import ModelSettings
from support.site import Page, Site


@dataclass
class Say:
    text: str = ""
    thinking: str = ""
    calls: list = field(default_factory=list)  # (name, arguments)
    end: str = "stop"  # "stop", "length", "error" (a line in the stream), "drop" (no last line) or "never"


def call(name, **arguments):
    return Say(calls=[(name, arguments)])


def as_json(value, status=200):
    return Page(json.dumps(value), status, "application/json")


class ScriptedModel(Site):
    """Plays `replies` in order, then asks `fallback`.

    A reply is text, a dict (sent as JSON text), a Say, a Page (sent as it is), or a function from the request's
    body to one of those. `chats` holds the bodies received, and `hung_up` counts streams that the client closed.

    The request for a plan is answered from `goal`, and those of research from `plan`, `note` and `sentence`. Their
    bodies go to `asides`, so a script holds only moves.
    """

    def __init__(self):
        super().__init__()
        self.replies, self.chats, self.warm_ups, self.hung_up = [], [], [], 0
        self.goal, self.asides, self.parameters = "", [], 0
        self.plan, self.note, self.sentence = "", "", ""  # for research
        self.prompt_speed = 0  # tokens a second; with none, the time is not reported
        self.fallback = as_json({"error": "the script has ended"}, 400)
        self.capabilities, self.window, self.names = ["completion"], 8192, ["scripted:latest"]
        self.add("/", "Ollama is running")
        self.add("/api/version", as_json({"version": "0.24.0"}))
        self.add("/api/tags", lambda _: as_json({"models": [{"name": n, "model": n} for n in self.names]}))
        self.add("/api/show", self._show)
        self.add("/api/chat", self._chat)

    @property
    def settings(self):
        return ModelSettings(name="scripted", host=self.url)

    @property
    def environment(self):
        return {"KITFOX_MODEL__NAME": "scripted", "KITFOX_MODEL__HOST": self.url}

    def _show(self, seen):
        name = json.loads(seen.body)["model"]
        if name not in self.names and f"{name}:latest" not in self.names:
            return as_json({"error": f"model '{name}' not found"}, 404)
        info = {"llama.context_length": self.window}
        info |= {"general.parameter_count": self.parameters} if self.parameters else {}
        return as_json({"capabilities": self.capabilities, "model_info": info})

    def _chat(self, seen):
        body = json.loads(seen.body)
        if not body["messages"]:
            return as_json({"done": True, "done_reason": "load"})
        if body["options"].get("num_predict") == 1:  # it only fills the cache
            self.warm_ups.append(body)
            return Page(self._lines(Say(end="length"), len(seen.body) // 4), type="application/x-ndjson")
        schema = body["format"] if isinstance(body.get("format"), dict) else {}
        asked = set(schema.get("anyOf", [schema])[0].get("properties", {}))
        if asked == {"steps"}:
            self.asides.append(body)
            reply = self.goal
        elif asked in ({"answer", "stated"}, {"sentence"}):
            self.asides.append(body)
            reply = self.note if "stated" in asked else {"sentence": self.sentence}
        elif asked in ({"items", "question"}, {"first", "question"}, {"item"}):
            reply = self.plan
        elif asked == {"question"}:
            reply = {"question": self.plan.get("translated", "")}
        else:
            self.chats.append(body)
            if body.get("tools") and "tools" not in self.capabilities:
                return as_json({"error": "scripted does not support tools"}, 400)
            reply = self.replies.pop(0) if self.replies else self.fallback
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, Page):
            return reply
        if not isinstance(reply, Say):
            reply = Say(reply if isinstance(reply, str) else json.dumps(reply))
        return Page(self._lines(reply, len(seen.body) // 4), type="application/x-ndjson")

    def _lines(self, say, prompt_tokens):
        def line(done=False, extra=None, **message):
            chunk = {"message": {"role": "assistant", "content": "", **message}, "done": done, **(extra or {})}
            return json.dumps(chunk).encode() + b"\n"

        for kind, text in (("thinking", say.thinking), ("content", say.text)):
            yield from (line(**{kind: text[at : at + 5]}) for at in range(0, len(text), 5))
        for name, arguments in say.calls:
            yield line(tool_calls=[{"function": {"name": name, "arguments": arguments}}])
        if say.end == "never":
            try:
                for _ in range(1200):
                    time.sleep(0.05)
                    yield line()
            finally:
                self.hung_up += 1
        elif say.end == "error":
            yield b'{"error": "XML syntax error on line 3: unexpected EOF"}\n'
        elif say.end != "drop":
            counts = {"prompt_eval_count": prompt_tokens, "eval_count": len(say.text) // 4, "eval_duration": 10**8}
            if self.prompt_speed:
                counts["prompt_eval_duration"] = prompt_tokens * 10**9 // self.prompt_speed
            yield line(True, {"done_reason": say.end, **counts})
