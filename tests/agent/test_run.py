"""`kitfox run` and `kitfox history`, as processes."""

import json
import signal
import time

import psutil
import pytest

from support.model import Say, call
from support.site import Page, closed_port_url


def finish(process):
    out, err = process.communicate(timeout=120)
    assert "Traceback" not in err
    return process.returncode, out, err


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


def test_answers_from_a_post_and_keeps_each_step(kitfox, model, site, directory, saved, tmp_path):
    model.replies = [call("type_into", ref="e1", text="Okafor", submit=True), "It is 4471."]
    status, out, err = finish(kitfox("run", "What is Okafor's extension?", "--url", directory))
    assert (status, out) == (0, f"It is 4471.\n\nSources:\n- Found <{site.url}/lookup>\n")
    assert 'type "Okafor" into "Surname" and submit → Found' in err
    assert [line["type"] for line in saved()] == ["conversation", "task", "call", "result", "call", "result", "answer"]
    assert "Okafor's extension" in finish(kitfox("history"))[1]
    assert "It is 4471." in finish(kitfox("history", "show"))[1]
    assert finish(kitfox("history", "export", "-o", "out.json"))[0] == 0
    assert json.loads((tmp_path / "out.json").read_text())["records"][-1]["text"] == "It is 4471."
    assert finish(kitfox("history", "export", "-o", "out.json"))[0] == 2


def test_json_reports_an_unfinished_task_with_status_1(kitfox, model, directory):
    model.replies = [call("read_tab"), "I only saw the form."]
    process = kitfox("run", "Who?", "--url", directory, "--json", KITFOX_AGENT__MAX_STEPS="1")
    status, out, _ = finish(process)
    report = json.loads(out)
    assert (status, report["outcome"], len(report["steps"])) == (1, "unfinished", 2)
    assert "agent.max_steps" in report["warnings"][0]
    assert "tools" not in model.chats[-1]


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

    model.replies = [Say("Resumed.")]
    assert finish(kitfox("run", "Go on", "--resume"))[0] == 0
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
