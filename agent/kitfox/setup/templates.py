"""Recognises a model's chat format and writes it as an Ollama template.

Models carry Jinja templates and Ollama needs Go ones, or the name of one of its built-in renderers.
"""

import json
import mmap
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kitfox.setup import tool_templates
from kitfox_core.errors import KitfoxError

_GGUF_KEY = b"tokenizer.chat_template" + struct.pack("<I", 8)  # 8: a string follows
_GGUF_HEADER_BYTES = 64_000_000


@dataclass(frozen=True)
class ChatFormat:
    signs: tuple[str, ...]  # all of these occur in the model's own template
    system: str | None  # None: the format has no such turn, so the text opens the first user turn
    user: str
    assistant: str
    end: str
    stop: tuple[str, ...]
    user_end: str | None = None  # where it differs from `end`
    system_end: str | None = None

    @property
    def template(self) -> str:
        user_end = self.end if self.user_end is None else self.user_end
        if self.system is None:
            system = self.user + "{{ .Content }}\n\n{{ $open = true }}"
        else:
            system = self.system + "{{ .Content }}" + (self.system_end or self.end)
        return (
            "{{ $open := false }}{{ range $i, $_ := .Messages }}{{ $last := eq (len (slice $.Messages $i)) 1 }}"
            + ('{{ if eq .Role "system" }}' + system)
            + ('{{ else if eq .Role "assistant" }}' + self.assistant + "{{ .Content }}")
            + ("{{ if not $last }}" + self.end + "{{ end }}")
            + ("{{ else }}{{ if not $open }}" + self.user + "{{ end }}{{ $open = false }}{{ .Content }}" + user_end)
            + ("{{ if $last }}" + self.assistant + "{{ end }}{{ end }}{{ end }}")
        )


def _by_role(signs: tuple[str, ...], opening: str, end: str, *stop: str) -> ChatFormat:
    return ChatFormat(signs, opening.format("system"), opening.format("user"), opening.format("assistant"), end, stop)


FORMATS = {
    "Phi-4": _by_role(("<|im_sep|>",), "<|im_start|>{}<|im_sep|>", "<|im_end|>", "<|im_end|>", "<|im_start|>"),
    "ChatML": _by_role(("<|im_start|>",), "<|im_start|>{}\n", "<|im_end|>\n", "<|im_end|>", "<|im_start|>"),
    "Llama 3": _by_role(
        ("<|start_header_id|>",), "<|start_header_id|>{}<|end_header_id|>\n\n", "<|eot_id|>", "<|eot_id|>", "<|eom_id|>"
    ),
    "Gemma": ChatFormat(
        ("<start_of_turn>",),
        None,
        "<start_of_turn>user\n",
        "<start_of_turn>model\n",
        "<end_of_turn>\n",
        ("<end_of_turn>",),
    ),
    "Phi-3": _by_role(("<|assistant|>\n", "<|end|>"), "<|{}|>\n", "<|end|>\n", "<|end|>", "<|user|>"),
    "Phi-4-mini": _by_role(("<|assistant|>", "<|end|>"), "<|{}|>", "<|end|>", "<|end|>", "<|user|>"),
    "Mistral 3": ChatFormat(
        ("[SYSTEM_PROMPT]",), "[SYSTEM_PROMPT]", "[INST]", "", "</s>", ("</s>", "[INST]"), "[/INST]", "[/SYSTEM_PROMPT]"
    ),
    "Mistral": ChatFormat(("[INST]",), None, "[INST] ", " ", "</s>", ("</s>", "[INST]"), "[/INST]"),
}


@dataclass(frozen=True)
class ToolFormat:
    """The format of a family that was trained on tools."""

    signs: tuple[str, ...]
    plain: str  # the entry of FORMATS that it extends
    template: str = ""
    renderer: str = ""  # Ollama's own code for the format, in place of a template
    parser: str = ""


_MISTRAL_TOOLS = "[AVAILABLE_TOOLS]"
TOOL_FORMATS = {
    "SmolLM3": ToolFormat(("Reasoning Mode", "<tool_call>"), "ChatML", tool_templates.SMOLLM3),
    "Qwen3.5": ToolFormat(("<function=", "<|vision_start|>"), "ChatML", renderer="qwen3.5", parser="qwen3.5"),
    "Qwen3-Coder": ToolFormat(("<function=",), "ChatML", renderer="qwen3-coder", parser="qwen3-coder"),
    "Qwen3": ToolFormat(("<tool_call>", "enable_thinking"), "ChatML", tool_templates.HERMES_THINKING),
    "Hermes": ToolFormat(("<tool_call>",), "ChatML", tool_templates.HERMES),
    "Llama 3.1": ToolFormat(("ipython", "tool_calls"), "Llama 3", tool_templates.LLAMA3),
    "Ministral": ToolFormat((_MISTRAL_TOOLS, "[ARGS]"), "Mistral 3", tool_templates.MINISTRAL, parser="ministral"),
    "Mistral 3": ToolFormat((_MISTRAL_TOOLS,), "Mistral 3", tool_templates.MISTRAL3),
    "Mistral": ToolFormat((_MISTRAL_TOOLS,), "Mistral", tool_templates.MISTRAL),
}


def import_options(jinja: str) -> dict[str, Any]:
    """What Ollama must be told about a model with this template. Empty for a format that kitfox does not know."""
    if not (chat := recognise(jinja)):
        return {}
    options: dict[str, Any] = {"template": chat.template, "parameters": {"stop": list(chat.stop)}}
    for tools in TOOL_FORMATS.values():
        if FORMATS[tools.plain] is chat and all(sign in jinja for sign in tools.signs):
            own = {"template": tools.template, "renderer": tools.renderer, "parser": tools.parser}
            return options | {name: value for name, value in own.items() if value}
    return options


def recognise(jinja: str) -> ChatFormat | None:
    if "<<SYS>>" in jinja:  # Llama 2 looks like Mistral, and Ollama knows it
        return None
    jinja = jinja.replace("\\n", "\n")
    return next((chat for chat in FORMATS.values() if all(sign in jinja for sign in chat.signs)), None)


def own_template(files: dict[str, Path]) -> str:
    """The Jinja template that comes with the weights, or "" for a model that was not trained to chat."""
    for name, path in files.items():
        if name.endswith(".gguf"):
            return _gguf_template(path)
    if path_of_text := files.get("chat_template.jinja"):
        return path_of_text.read_text("utf-8", "replace")
    for name in ("tokenizer_config.json", "chat_template.json"):
        try:
            if name in files and (template := json.loads(files[name].read_bytes()).get("chat_template")):
                return template if isinstance(template, str) else "\n".join(named["template"] for named in template)
        except (ValueError, AttributeError, KeyError, TypeError):
            raise KitfoxError(f"{files[name]} is damaged. Get the model's files again.") from None
    return ""


def _gguf_template(path: Path) -> str:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise KitfoxError(f"{path} is not a GGUF file. Get the model's files again.")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            at = data.find(_GGUF_KEY, 0, _GGUF_HEADER_BYTES)
            if at < 0:
                return ""
            start = at + len(_GGUF_KEY) + 8
            return data[start : start + int.from_bytes(data[start - 8 : start], "little")].decode(errors="replace")
