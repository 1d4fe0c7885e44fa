import hashlib
import json
import os
import sys
from types import SimpleNamespace

import psutil
import pytest

from kitfox.setup import browser_check
from kitfox_servers.browser.launch import discover
from support.model import ScriptedModel, as_json
from support.site import Page


class User:
    """Agrees to every question except those that hold one of the words in `refuses`."""

    def __init__(self):
        self.refuses, self.asked, self.told = [], [], []
        self.say = self.told.append

    def ask(self, question):
        self.asked.append(question)
        return not any(word in question for word in self.refuses)


class Blobs(dict):
    """Pages by path, which also answer for any blob."""

    def __init__(self, pages, blobs):
        super().__init__(pages)
        self.blobs = blobs

    def get(self, path, default=None):
        return self._blob if path.startswith("/api/blobs/") else super().get(path, default)

    def _blob(self, seen):
        if seen.method == "POST":
            self.blobs[f"sha256:{hashlib.sha256(seen.body).hexdigest()}"] = seen.body
        return Page(status=200 if seen.path.rpartition("/")[2] in self.blobs else 404)


class ManagedOllama(ScriptedModel):
    """Also pulls, imports and deletes. With `pull_error` set, a pull ends in that error."""

    def __init__(self):
        super().__init__()
        self.pull_error, self.pulled, self.created, self.blobs = "", [], [], {}
        self.pages = Blobs(self.pages, self.blobs)
        self.add("/api/pull", self._pull)
        self.add("/api/create", self._create)
        self.add("/api/delete", lambda seen: self.names.remove(json.loads(seen.body)["model"]) or as_json({}))

    def _pull(self, seen):
        name = json.loads(seen.body)["model"]
        self.pulled.append(name)
        lines = [{"status": "pulling manifest"}, {"error": self.pull_error}]
        if not self.pull_error:
            self.names.append(name)
            lines[1:] = [{"status": "pulling 1a2b", "completed": 10**9, "total": 2 * 10**9}, {"status": "success"}]
        return Page("".join(json.dumps(line) + "\n" for line in lines))

    def _create(self, seen):
        body = json.loads(seen.body)
        if config := body["files"].get("config.json"):  # Ollama looks at the architecture before any weights
            [architecture] = json.loads(self.blobs[config]).get("architectures", ["LlamaForCausalLM"])
            if architecture != "LlamaForCausalLM":
                return as_json({"error": f'unsupported architecture "{architecture}"'})
            if body["files"].get("model.safetensors") == config:
                return as_json({"error": "unknown tokenizer format"})
        self.created.append(body)
        self.names.append(self.created[-1]["model"])
        return as_json({"status": "success"})


@pytest.fixture
def user():
    return User()


@pytest.fixture
def ollama():
    with ManagedOllama() as served:
        yield served


@pytest.fixture
def memory(monkeypatch):
    reading = SimpleNamespace(total=32e9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: reading)
    return reading


@pytest.fixture
def broken_browsers(monkeypatch):
    """Stands in for trying a browser, since the made-up ones cannot start. Those in the result fail."""
    broken = {}
    monkeypatch.setattr(browser_check, "problem_with", lambda found: broken.get(found.executable, ""))
    return broken


@pytest.fixture
def program(tmp_path, monkeypatch):
    """A machine with nothing installed. `program(name, code)` puts a Python script on its PATH."""
    if sys.platform != "linux":
        pytest.skip("only Linux's places can be emptied")
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("PLAYWRIGHT_BROWSERS_PATH", raising=False)
    monkeypatch.setattr(discover, "_LINUX_FOLDERS", [])

    def install(name, code=""):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!{os.path.realpath(sys.executable)}\n{code}")
        path.chmod(0o755)
        return str(path)

    return install
