"""Ollama templates for the families of models that were trained to call tools.

Ollama reads three things out of a template: that the model takes tools (it uses `.Tools`), the tag that opens a call
(the first text inside `if .ToolCalls`), and the tags around thinking (the text on each side of `.Thinking`).
The tools stand at the start of the prompt, where the server's cache keeps them.
"""

_NO_THINKING = "{{ if and $.IsThinkSet (not $.Think) }}"
_CALL = '{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}'
_TAGGED_CALLS = "{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>\n" + _CALL + "\n</tool_call>{{ end }}{{ end }}"
_THOUGHT = "{{ if .Thinking }}<think>{{ .Thinking }}</think>\n{{ end }}"


def _tagged_tools(tool: str, gap: str) -> str:
    """The wording is the one that these models were trained on."""
    return (
        "You may call one or more functions to assist with the user query." + gap
        + "You are provided with function signatures within <tools></tools> XML tags:" + "\n" * (3 - len(gap))
        + "<tools>\n{{ range .Tools }}" + tool + "\n{{ end }}</tools>\n\n"
        + "For each function call, return a json object with function name and arguments within "
        + '<tool_call></tool_call> XML tags:\n<tool_call>\n{"name": <function-name>, "arguments": <args-json-object>}\n'
        + "</tool_call>"
    )  # fmt: skip


def _chatml_turns(result: str, earlier_reply: str, next_reply: str) -> str:
    return (
        '{{ range .Messages }}{{ if eq .Role "user" }}<|im_start|>user\n{{ .Content }}<|im_end|>\n'
        + '{{ else if eq .Role "tool" }}<|im_start|>user\n' + result + "<|im_end|>\n"
        + '{{ else if eq .Role "assistant" }}<|im_start|>assistant\n' + earlier_reply + "{{ .Content }}" + _TAGGED_CALLS
        + "<|im_end|>\n{{ end }}{{ end }}<|im_start|>assistant\n" + next_reply
    )  # fmt: skip


def _hermes(thinks: bool) -> str:
    tools = _tagged_tools('{"type": "function", "function": {{ json .Function }}}', "\n\n")
    skip = _NO_THINKING + "<think>\n\n</think>\n\n{{ end }}" if thinks else ""
    return (
        "{{ if or .System .Tools }}<|im_start|>system\n{{ .System }}{{ if .Tools }}\n\n# Tools\n\n" + tools
        + "{{ end }}<|im_end|>\n{{ end }}"
        + _chatml_turns("<tool_response>\n{{ .Content }}\n</tool_response>", _THOUGHT if thinks else "", skip)
    )  # fmt: skip


HERMES, HERMES_THINKING = _hermes(thinks=False), _hermes(thinks=True)

_SMOL_SKIP = _NO_THINKING + "<think>\n\n</think>\n{{ end }}"
SMOLLM3 = (
    "<|im_start|>system\n## Metadata\n\nKnowledge Cutoff Date: June 2025\nToday Date: {{ currentDate }}\n"
    + "Reasoning Mode: " + _NO_THINKING + "/no_think{{ else }}/think{{ end }}\n\n"
    + "## Custom Instructions\n\n{{ .System }}\n\n"
    + "{{ if .Tools }}### Tools\n\n" + _tagged_tools("{{ json .Function }}", "\n") + "\n\n<|im_end|>\n{{ end }}"
    + _chatml_turns("{{ .Content }}", _THOUGHT + _SMOL_SKIP, _SMOL_SKIP)
)  # fmt: skip

_HEADER = "<|start_header_id|>%s<|end_header_id|>\n\n"
LLAMA3 = (
    _HEADER % "system" + "{{ if .Tools }}Environment: ipython\n\nYou have access to the following functions. "
    + 'To call a function, respond with JSON in the format {"name": function name, "parameters": dictionary of '
    + "argument name and its value}. Do not use variables.\n\n{{ range .Tools }}{{ json . }}\n\n{{ end }}{{ end }}"
    + '{{ .System }}<|eot_id|>{{ range .Messages }}{{ if eq .Role "user" }}' + _HEADER % "user"
    + '{{ .Content }}<|eot_id|>{{ else if eq .Role "tool" }}' + _HEADER % "ipython"
    + '{{ .Content }}<|eot_id|>{{ else if eq .Role "assistant" }}' + _HEADER % "assistant"
    + "{{ if .ToolCalls }}{{ range .ToolCalls }}" + _CALL.replace('"arguments"', '"parameters"')
    + "{{ end }}{{ else }}{{ .Content }}{{ end }}<|eot_id|>{{ end }}{{ end }}" + _HEADER % "assistant"
)  # fmt: skip


def _mistral(system: str, first_user: str, calls: str) -> str:
    return (
        system + "{{ if .Tools }}[AVAILABLE_TOOLS]{{ json .Tools }}[/AVAILABLE_TOOLS]{{ end }}{{ $first := true }}"
        + '{{ range .Messages }}{{ if eq .Role "user" }}[INST]{{ if $first }}' + first_user
        + "{{ end }}{{ $first = false }}{{ .Content }}[/INST]"
        + '{{ else if eq .Role "tool" }}[TOOL_RESULTS]{{ .Content }}[/TOOL_RESULTS]{{ else if eq .Role "assistant" }}'
        + "{{ if .ToolCalls }}" + calls + "{{ else }}{{ .Content }}{{ end }}</s>{{ end }}{{ end }}"
    )  # fmt: skip


_SYSTEM_TURN = "{{ if .System }}[SYSTEM_PROMPT]{{ .System }}[/SYSTEM_PROMPT]{{ end }}"
_LISTED_CALLS = "[TOOL_CALLS][{{ range $i, $_ := .ToolCalls }}{{ if $i }}, {{ end }}" + _CALL + "{{ end }}]"
MISTRAL = _mistral("", "{{ if $.System }}{{ $.System }}\n\n{{ end }}", _LISTED_CALLS)
MISTRAL3 = _mistral(_SYSTEM_TURN, "", _LISTED_CALLS)
MINISTRAL = _mistral(
    _SYSTEM_TURN, "", "{{ range .ToolCalls }}[TOOL_CALLS]{{ .Function.Name }}[ARGS]{{ .Function.Arguments }}{{ end }}"
)
