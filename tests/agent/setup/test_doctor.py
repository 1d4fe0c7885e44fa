from kitfox.cli import main
from support.guided import change, change_all, claim, move, pick, question, refuse
from support.model import as_json, call
from support.site import closed_port_url


def verdicts(output):
    return [line.split()[:2] for line in output.splitlines() if not line.startswith(" ")]


def test_doctor_opens_a_page_searches_and_generates(model, site, monkeypatch, capsys):
    result = {"title": "Python", "url": site.url, "content": "The documentation"}
    site.add("/search", as_json({"results": [result], "answers": [], "unresponsive_engines": []}))
    model.capabilities.append("tools")
    model.replies = ["Hello", call("search", query="fennec"), {"z": 7}]
    for name, value in (model.environment | {"KITFOX_SEARXNG__URL": site.url}).items():
        monkeypatch.setenv(name, value)
    status = main(["doctor"])
    output = capsys.readouterr().out
    assert verdicts(output) == [["ok", "browser"], ["ok", "search"], ["ok", "model"]], output
    assert status == 0 and len(site.requests("/search")) == 1
    assert all(part in output for part in ("typed, selected, clicked", "made a native tool call", "are enforced"))


def test_doctor_tells_when_calls_and_schemas_do_not_work(model, monkeypatch, capsys):
    model.capabilities.append("tools")
    model.fallback = "I cannot browse."
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    assert main(["doctor", "--only", "model"]) == 0
    output = capsys.readouterr().out
    assert "Guided steps stand in" in output and "ignores schemas" in output
    monkeypatch.setenv("KITFOX_MODEL__TOOL_MODE", "native")
    assert main(["doctor", "--only", "model"]) == 1


def test_doctor_goes_on_after_failures_and_downloads_nothing(program, monkeypatch, capsys, home):
    monkeypatch.setenv("KITFOX_MODEL__HOST", closed_port_url())
    monkeypatch.setenv("KITFOX_SEARXNG__URL", closed_port_url())
    assert main(["doctor", "--yes"]) == 1
    output = capsys.readouterr().out
    assert verdicts(output) == [["FAIL", "browser"], ["FAIL", "search"], ["FAIL", "model"]]
    assert output.count("kitfox setup") == 2 and "SearXNG" in output
    assert not (home / "ollama").exists()


def test_doctor_names_a_missing_model(ollama, monkeypatch, capsys):
    monkeypatch.setenv("KITFOX_MODEL__HOST", ollama.url)
    assert main(["doctor", "--only", "model", "--yes"]) == 1
    assert "no model qwen3.5:9b" in capsys.readouterr().out
    assert ollama.pulled == []


def test_the_sample_tasks_score_a_model_by_what_the_site_has_stored(model, monkeypatch, capsys, home):
    plans = [
        question("Norrby", "city"),
        change("low stock alerts", "turn on", "on"),
        change("Tessin", "set city", "Locarno"),
    ]
    plans += [
        change_all("pending orders of Halden", "mark", "Shipped"),
        change("Halden", "phone"),
        change("Piano", "pack"),
    ]
    model.goal, model.fallback = lambda _: plans.pop(0), refuse
    model.replies = [move("Customers"), claim("Norrby is in Uppsala.")]
    model.replies += [move("Settings"), move("Low stock alerts", "on"), move("Save"), claim()]
    model.replies += [move("Customers"), pick("Tessin"), move("City", "Bern"), pick("Save"), refuse]
    model.replies += [
        pick("Desk lamp"),
        move("Status", "Shipped"),
        pick("Save"),
        pick("for_each"),
        move("ask_user", "To what?"),
    ]
    quick = {"KITFOX_AGENT__RANKING_MODEL": "absent", "KITFOX_AGENT__SCOUT_SECONDS": "0"}  # the script needs neither
    for name, value in (model.environment | quick).items():
        monkeypatch.setenv(name, value)
    assert main(["doctor", "--tasks"]) == 1
    *tasks, total = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in tasks] == ["ok", "ok", "FAIL", "ok", "ok", "ok"], tasks
    assert (total, "wrong change" in tasks[2], (home / "history").exists()) == ("scripted: 5 of 6", True, False)
