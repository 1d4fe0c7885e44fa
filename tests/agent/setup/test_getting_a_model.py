import hashlib
import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from kitfox.setup import prepared, templates, tool_templates, weight_files
from kitfox.setup.model import DEFAULT, FALLBACK, SMALLER
from kitfox_core.errors import KitfoxError
from kitfox_core.model import served_name
from kitfox_core.settings import load
from kitfox_servers.browser.launch import tested_builds
from support.model import as_json
from support.site import Page

UNREACHABLE = 'pull model manifest: Get "https://registry.test/v2/x": dial tcp: lookup registry.test: no such host'
CHATML = "{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}{% endfor %}"


def model_files(template=CHATML):
    config = json.dumps({"chat_template": template}).encode()
    return {"config.json": b"{}", "tokenizer_config.json": config, "model.safetensors": b"weights", "extra.bin": b"x"}


def folder_of(files):
    folder = Path("weights").absolute()
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return str(folder)


@pytest.fixture
def prepare(ollama, user, memory, monkeypatch):
    """Sets up the model, and returns the name in force."""
    monkeypatch.setenv("KITFOX_MODEL__HOST", ollama.url)

    def run(name=None):
        settings = load(flags={"model.name": name} if name else {}).settings
        with prepared(settings, user.ask, user.say, browser=False):
            return settings.model.name

    return run


def test_the_default_is_pulled_once_after_a_question_with_its_size(prepare, ollama, user):
    assert prepare() == prepare() == DEFAULT
    assert ollama.pulled == [DEFAULT]
    assert len(user.asked) == 1 and "6.6 GB" in user.asked[0]
    assert any("1.0 GB of 2.0 GB" in line for line in user.told)


def test_declining_pulls_nothing(prepare, ollama, user):
    user.refuses = ["Download"]
    with pytest.raises(KitfoxError, match="kitfox setup --yes"):
        prepare()
    assert ollama.pulled == []


def test_short_memory_suggests_the_smaller_model_and_remembers_it(prepare, ollama, memory):
    memory.total = 8e9
    assert prepare() == SMALLER == load().settings.model.name
    assert ollama.pulled == [SMALLER]


def test_a_model_that_the_user_named_is_never_replaced(prepare, ollama, user, memory):
    ollama.pull_error, memory.total = UNREACHABLE, 8e9
    with pytest.raises(KitfoxError, match="Cannot reach"):
        prepare(DEFAULT)
    assert len(user.asked) == 1


def test_a_declined_fallback_is_not_remembered(prepare, ollama, user):
    ollama.pull_error, user.refuses = UNREACHABLE, ["weaker"]
    with pytest.raises(KitfoxError, match="Cannot reach"):
        prepare()
    assert load().settings.model.name == DEFAULT


@pytest.mark.parametrize(
    ("error", "mend"),
    [
        ("pull model manifest: file does not exist", "Correct model.name"),
        ("pull model manifest: 412: The model requires a newer version of Ollama", "newer Ollama"),
        ("write blobs/sha256-1a2b-partial: no space left on device", "no space left"),
    ],
)
def test_other_failures_offer_no_fallback(prepare, ollama, user, error, mend):
    ollama.pull_error = error
    with pytest.raises(KitfoxError, match=mend):
        prepare()
    assert len(user.asked) == 1


def test_another_program_on_ollamas_port_is_named(prepare, ollama):
    ollama.add("/api/show", Page("<h1>Not found</h1>", 404))
    with pytest.raises(KitfoxError, match="does not answer like Ollama"):
        prepare()


def test_the_fallback_is_downloaded_imported_and_remembered(ollama, site, tmp_path):
    repo, commit, files = FALLBACK.removeprefix("hf:"), "a" * 40, model_files()
    listing = [{"rfilename": name, "size": len(content)} for name, content in files.items()]
    site.add(f"/api/models/{repo}", as_json({"id": repo, "sha": commit, "siblings": listing}))
    for name, content in files.items():
        tag = hashlib.sha256(content).hexdigest()
        headers = {"X-Repo-Commit": commit, "ETag": tag, "Content-Length": str(len(content))}
        site.add(
            f"/{repo}/resolve/{commit}/{name}",
            lambda seen, body=content, headers=headers: Page(body if seen.method == "GET" else b"", headers=headers),
        )
    ollama.pull_error = UNREACHABLE
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": site.url, "HF_HOME": str(tmp_path / "hf"), "KITFOX_MODEL__HOST": ollama.url}
    command = [sys.executable, "-m", "kitfox", "setup", "--only", "model", "--yes"]
    done = subprocess.run(command, env=environment | {"no_proxy": "*"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "weaker" in done.stderr
    assert load().settings.model.name == FALLBACK
    assert [created["model"] for created in ollama.created] == [served_name(FALLBACK)]
    assert not any("extra.bin" in seen.path for seen in site.seen)


def test_a_folder_is_imported_with_its_template(prepare, ollama, user):
    prepare(folder_of(model_files()))
    [created] = ollama.created
    assert sorted(created["files"]) == ["config.json", "model.safetensors", "tokenizer_config.json"]
    assert ollama.blobs[created["files"]["model.safetensors"]] == b"weights"
    assert created["quantize"] == "q8_0" and "<|im_end|>" in created["parameters"]["stop"]
    assert ".Messages" in created["template"] and ".Tools" not in created["template"]
    assert user.asked == []


def test_a_gguf_gives_its_own_template_and_is_not_quantized_again(prepare, ollama):
    jinja = b"{{ '<start_of_turn>' + role }}"
    gguf = b"GGUF....tokenizer.chat_template" + struct.pack("<IQ", 8, len(jinja)) + jinja + b"<|im_start|>"
    prepare(folder_of({"m-f16.gguf": b"", "m-Q4_K_M.gguf": gguf, "mmproj-Q4_K_M.gguf": b""}))
    [created] = ollama.created
    assert list(created["files"]) == ["m-Q4_K_M.gguf"] and "quantize" not in created
    assert created["template"] == templates.FORMATS["Gemma"].template


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (model_files(None), "no chat template"),
        (model_files("{{ 'Human: ' + content }}"), "knows the chat format"),
        (model_files() | {"tokenizer_config.json": b"{"}, "damaged"),
        ({"pytorch_model.bin": b""}, "neither safetensors"),
        ({"model.gguf": b""}, "not a GGUF"),
    ],
)
def test_unusable_weights_leave_no_model_behind(prepare, ollama, files, message):
    with pytest.raises(KitfoxError, match=message):
        prepare(folder_of(files))
    assert ollama.names == ["scripted:latest"]


@pytest.mark.parametrize(("name", "message"), [("./absent", "no folder"), ("hf:nameless", "hf:OWNER/REPO")])
def test_a_wrong_source_is_explained(prepare, name, message):
    with pytest.raises(KitfoxError, match=message):
        prepare(name)


def test_weights_that_a_repository_holds_twice_are_taken_once():
    shards = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
    listed = ["config.json", "consolidated.safetensors", "onnx/config.json", *shards]
    assert weight_files.needed(listed, "a repository") == ["config.json", *shards]


@pytest.mark.parametrize(
    ("jinja", "family"),
    [
        (CHATML, "ChatML"),
        ("{{ '<|im_start|>user<|im_sep|>' }}", "Phi-4"),
        ("{{ '<|start_header_id|>' + role + '<|end_header_id|>' }}", "Llama 3"),
        ("{{ '<|user|>\\n' + content + '<|end|>\\n<|assistant|>\\n' }}", "Phi-3"),
        ("{{ '<|' + role + '|>' + content + '<|end|>' }}{{ '<|assistant|>' }}", "Phi-4-mini"),
        ("{{ '[INST] ' + content + '[/INST]' }}", "Mistral"),
        ("{{ '[SYSTEM_PROMPT]' + system + '[/SYSTEM_PROMPT][INST]' }}", "Mistral 3"),
        ("{{ '[INST] <<SYS>>' }}", None),
    ],
)
def test_chat_formats_are_told_apart(jinja, family):
    assert templates.recognise(jinja) is templates.FORMATS.get(family)


@pytest.mark.parametrize(
    ("jinja", "expected"),
    [
        (f"Reasoning Mode <tool_call> {CHATML}", {"template": tool_templates.SMOLLM3}),
        (f"<tool_call> {CHATML}", {"template": tool_templates.HERMES}),
        (f"<function= <|vision_start|> {CHATML}", {"renderer": "qwen3.5", "parser": "qwen3.5"}),
        ("<|start_header_id|> ipython tool_calls", {"template": tool_templates.LLAMA3}),
        ("[INST] [AVAILABLE_TOOLS]", {"template": tool_templates.MISTRAL}),
    ],
)
def test_a_model_that_was_trained_on_tools_keeps_them(prepare, ollama, jinja, expected):
    prepare(folder_of(model_files(jinja)))
    assert expected.items() <= ollama.created[0].items()


def test_an_architecture_that_ollama_cannot_import_is_found_before_the_weights_move(prepare, ollama):
    files = model_files() | {"config.json": b'{"architectures": ["SmolLM3ForCausalLM"]}'}
    with pytest.raises(KitfoxError, match=r"(?s)SmolLM3ForCausalLM.*GGUF"):
        prepare(folder_of(files))
    assert b"weights" not in ollama.blobs.values()


@pytest.mark.parametrize(("speed", "chosen"), [(500, DEFAULT), (10, SMALLER)])
def test_a_new_model_is_timed_and_a_smaller_one_offered_where_it_is_slow(prepare, ollama, user, speed, chosen):
    ollama.prompt_speed, ollama.fallback = speed, "The fennec is a small fox of the Sahara."
    assert prepare() == chosen
    assert any(f"reads {speed} tokens a second" in line for line in user.told)


def test_with_everything_present_nothing_heavy_is_imported(model, program):
    tested_builds.remember(program("chromium"), "")
    code = """
import sys
from kitfox.setup import prepared
from kitfox_core.settings import load
with prepared(load().settings, print, print):
    print({"ollama", "rattler", "huggingface_hub", "camoufox", "playwright"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | model.environment, capture_output=True)
    assert (done.stdout, done.stderr) == (b"set()\n", b"")
