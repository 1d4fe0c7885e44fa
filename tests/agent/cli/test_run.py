"""`kitfox run` and `kitfox history`, as processes."""

import json
import os
import signal
import time

import psutil
import pytest

from kitfox.cli import main
from support.guided import question, refuse
from support.model import call
from support.processes import finish
from support.site import Page, closed_port_url


def until(done):
    deadline = time.monotonic() + 90
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_answers_from_a_post_and_keeps_each_step(kitfox, model, site, directory, saved, tmp_path, capsys):
    model.replies = [call("type_into", ref="e1", text="Okafor", submit=True), "It is 4471."]
    status, out, err = finish(kitfox("run", "What is Okafor's extension?", "--url", directory))
    quote = "> Okafor has extension 4471."
    sent = 'Changes:\n- Set "Surname" in "Staff" to "Okafor".'
    assert (status, out) == (0, f"It is 4471. [1]\n\n{quote}\n\n{sent}\n\nSources:\n- [1] Found <{site.url}/lookup>\n")
    assert 'type "Okafor" into "Surname" and submit → Found' in err
    assert [line["type"] for line in saved()] == ["conversation", "task", "call", "result", "call", "result", "answer"]
    assert main(["history"]) == 0 and "Okafor's extension" in capsys.readouterr().out
    assert main(["history", "show"]) == 0 and "It is 4471." in capsys.readouterr().out
    assert main(["history", "export", "-o", "out.json"]) == 0
    assert json.loads((tmp_path / "out.json").read_text())["records"][-1]["text"] == "It is 4471. [1]"
    assert main(["history", "export", "-o", "out.json"]) == 2


def test_json_reports_an_unfinished_task_with_status_1(kitfox, model, directory):
    model.replies = [call("read_tab"), "I only saw the form."]
    process = kitfox("run", "Who?", "--url", directory, "--json", KITFOX_AGENT__MAX_STEPS="1")
    status, out, _ = finish(process)
    report = json.loads(out)
    assert (status, report["outcome"], len(report["steps"])) == (1, "unfinished", 2)
    assert "agent.max_steps" in report["warnings"][0]
    [warm_up] = model.warm_ups
    assert report["proof"] is None
    assert model.asides[0]["messages"][:-1] == warm_up["messages"][:-1]  # so the server's cache holds


def test_json_has_the_proof(kitfox, model, site):
    model.goal, model.replies = question("vault", "code"), ["It is 7741."]
    url = site.add("/", "<p>The vault code is 7741.</p>")
    ranked = {"KITFOX_AGENT__RANKING_MODEL": os.environ["KITFOX_AGENT__RANKING_MODEL"]}
    status, out, _ = finish(kitfox("run", "What is the vault code?", "--url", url, "--json", **ranked))
    assert (status, json.loads(out)["proof"]["quotes"]) == (0, [{"quote": "The vault code is 7741.", "url": url}])


def test_piped_output_is_utf_8_whatever_the_code_page(kitfox, model):
    model.replies, model.fallback = ["Zoë sagt 日本."], refuse
    assert finish(kitfox("run", "Greet", PYTHONIOENCODING="cp1252"))[1].startswith("Zoë sagt 日本.\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_any_exit_leaves_no_process_and_can_be_resumed(kitfox, model, site, directory, number):
    model.replies = [call("navigate", url=site.add("/slow", Page("late", delay=25)))]
    process = kitfox("run", "Read the slow page", "--url", directory)
    until(lambda: site.requests("/slow"))
    children = psutil.Process(process.pid).children(recursive=True)
    assert len(children) > 3
    process.send_signal(number)
    assert finish(process)[0] == (-9 if number == signal.SIGKILL else 130)
    until(lambda: not any(map(alive, children)))

    if number != signal.SIGKILL:  # which leaves the most to mend
        return
    model.fallback = refuse
    assert finish(kitfox("run", "Go on", "--resume"))[0] == 1
    sent = json.dumps(model.chats[-1]["messages"])
    assert "Read the slow page" in sent and "cut off" in sent


@pytest.mark.parametrize(
    ("environment", "status", "mend"),
    [
        ({"KITFOX_MODEL__HOST": "closed", "PATH": ""}, 1, "kitfox setup"),
        ({"KITFOX_MODEL__NAME": "absent"}, 1, "absent"),
        ({"KITFOX_BROWSER__EXECUTABLE": "/no/such/browser"}, None, "browser.executable"),
        ({"KITFOX_MODEL__NMAE": "x"}, 2, "model.name"),
    ],
)
def test_a_missing_part_is_a_line_or_two(kitfox, environment, status, mend):
    environment = {name: closed_port_url() if value == "closed" else value for name, value in environment.items()}
    code, out, err = finish(kitfox("run", "Hello?", **environment))
    assert code == status or (status is None and code in (1, 2))
    assert not out and mend in err and len(err.splitlines()) <= 2


@pytest.mark.parametrize("arguments", [["run", " "], ["run", "x", "--url", "file:///x"], ["--resume", "none"], []])
def test_wrong_usage_is_status_2(kitfox, arguments):
    assert finish(kitfox(*arguments))[0] == 2
