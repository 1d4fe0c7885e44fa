"""The real commands on a site where the user is signed in, with no terminal to ask in."""

import json

import pytest

from kitfox.cli import main
from support.guided import change, refuse, until_done
from support.model import call
from support.site import Page

NAV = "<nav><a href=/>Home</a> <a href=/patients>Patients</a> <a href=/adios>Bye now</a></nav>"
TOGGLE = "<label><input type=checkbox {} onchange=\"fetch('{}', {{method: 'POST'}})\"> Weekly digest</label>"


def finished(process):
    out, err = process.communicate(timeout=90)
    return process.returncode, out + err


def writes(site):
    return [seen.path for seen in site.seen if seen.method != "GET"]


@pytest.fixture
def clinic(site, model, tmp_path, monkeypatch):
    """Each page replaces the session's token, and refuses any older one."""
    tokens = ["first"]

    def page(body):
        def reply(seen):
            if f"sid={tokens[-1]}" not in {name.lower(): it for name, it in seen.headers.items()}.get("cookie", ""):
                return "<title>Signed out</title>"
            tokens.append(f"t{len(tokens)}")
            return Page(f"<title>Clinic</title>{NAV}{body()}", headers={"Set-Cookie": f"sid={tokens[-1]}; Max-Age=999"})

        return reply

    site.add("/", page(lambda: TOGGLE.format("checked" if len(writes(site)) % 2 else "", site.saves_at)))
    rows = "<tr><td>Ola Nordmann<td>Asthma<td><button>Flag</button>" * 2
    site.add("/patients", page(lambda: f"<table>{rows}</table><label>API key <input value=key-4f9a></label>"))
    site.saves_at, site.tokens = "/users/7/digest", tokens
    for path in ("/users/7/digest", "/users/8/digest", "/users/7/close"):
        site.add(path, "")
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t4102444800\tsid\tfirst\n")
    assert main(["profile", "import", "doctor", "cookies.txt"]) == 0
    monkeypatch.setenv("KITFOX_BROWSER__PROFILE", "doctor")
    model.goal = change("weekly digest", "turn on", "on")
    model.fallback = until_done("Weekly digest", "on")
    return site.url


def test_a_replay_keeps_its_writes_and_stops_at_any_other(kitfox, site, clinic, home):
    assert finished(kitfox("run", "Turn on the weekly digest.", "--url", clinic, "--yes", "--save", "digest"))[0] == 0
    assert f'"POST /users/*/digest on {clinic}"' in (home / "replays/digest.toml").read_text()
    assert len(site.requests("/")) == 2  # the check's load has replaced the token, and the profile has the new one
    site.saves_at = "/users/8/digest"
    assert finished(kitfox("replay", "digest", *(off := ("--set", "weekly_digest=false"))))[0] == 0
    site.saves_at = "/users/7/close"
    status, said = finished(kitfox("replay", "digest"))
    assert status == 1 and "Weekly digest: off → on; POST /users/7/close" in said and "--keep-writes" in said
    assert writes(site) == ["/users/7/digest", "/users/8/digest"]
    assert finished(kitfox("replay", "digest", "--keep-writes", "--yes"))[0] == 0
    assert finished(kitfox("replay", "digest", *off))[0] == 0 and writes(site).count("/users/7/close") == 2


def test_read_only_outranks_yes_and_a_strangers_config_cannot_lift_it(kitfox, site, clinic, tmp_path):
    task = ("run", "Turn on the weekly digest.", "--url", clinic)
    status, said = finished(kitfox(*task, "--read-only", "--yes"))
    assert status == 1 and "kitfox is read-only" in said
    assert main(["config", "set", "approvals.read_only", "true"]) == 0
    (tmp_path / "config.toml").write_text("[approvals]\nread_only = false\n")
    status, said = finished(kitfox(*task))
    assert status == 1 and "Ignored approvals.read_only" in said and "kitfox is read-only" in said
    assert not writes(site)
    assert main(["config", "--yes"]) == 0
    assert finished(kitfox(*task, "--yes"))[0] == 0 and len(writes(site)) == 1


def test_the_scout_follows_no_link_and_its_map_goes_with_the_profile(kitfox, model, site, clinic, home):
    site.add("/tabs", f"{NAV}<div role=tab onclick=\"p.innerHTML = '<button>Print</button>'\">More</div><p id=p>")
    model.goal, model.fallback = change("invoice", "void"), refuse
    finished(kitfox("run", "Void the invoice.", "--url", f"{clinic}/patients", KITFOX_AGENT__MAX_STEPS="1"))
    finished(kitfox("run", "Void the invoice.", "--url", f"{clinic}/tabs", KITFOX_AGENT__MAX_STEPS="1"))
    assert {seen.path for seen in site.seen} - {"/favicon.ico"} == {"/patients", "/tabs"}
    [kept] = [path.read_text() for path in home.rglob("http_*.json")]
    assert '"Print"' in kept and "Asthma" not in kept and "key-4f9a" not in kept
    assert main(["profile", "delete", "doctor", "--yes"]) == 0 and not list(home.rglob("http_*.json"))


def test_a_map_of_version_1_loses_its_rows_and_values(home):
    controls = [
        {"ref": "e1", "role": "textbox", "label": "API key", "value": "key-4f9a", "caption": ["Ola's key"]},
        {"ref": "e2", "role": "button", "label": "Flag", "record": 1, "context": ["Ola", "Asthma"]},
        {"ref": "e3", "role": "link", "label": "Ola", "href": "https://clinic.test/ola"},
    ]
    outline = {"controls": controls, "records": [{"id": 1, "text": "Ola | Asthma", "header": False}]}
    place = {"start": "https://clinic.test/", "way": [], "seen": 4e9}
    place["page"] = {"url": "https://clinic.test/", "title": "Ola", "outline": outline}
    inner = place | {"way": [{"label": "Ola", "href": "https://clinic.test/ola"}]}
    (home / "sites").mkdir(parents=True)
    old = {"version": 1, "origin": "https://clinic.test", "followed": ["Ola"], "places": [place, inner]}
    (home / "sites/https_clinic.test.json").write_text(json.dumps(old))
    assert main(["sites"]) == 0
    [kept] = [path.read_text() for path in home.glob("sites/**/*.json")]
    assert "API key" in kept and not any(it in kept for it in ("Ola", "ola", "Asthma", "key-4f9a"))


def test_a_map_of_version_1_stays_until_its_successor_is_written(home):
    (home / "sites").mkdir(parents=True)
    old, in_the_way = home / "sites/https_clinic.test.json", home / "sites/maps"
    old.write_text(json.dumps({"version": 1, "origin": "https://clinic.test", "places": []}))
    in_the_way.touch()
    assert main(["sites"]) == 0 and old.exists()
    in_the_way.unlink()
    assert main(["sites"]) == 0 and not old.exists() and (home / "sites/maps" / old.name).exists()


def test_the_check_does_not_load_an_address_that_makes_a_record(kitfox, site, clinic):
    url = site.add("/notes/new", TOGGLE.format("", "/users/7/digest"))
    status, said = finished(kitfox("run", "Turn on the weekly digest.", "--url", url, "--yes", "--json"))
    assert (status, len(site.requests("/notes/new"))) == (0, 1) and '"reloaded": false' in said


def test_a_password_in_a_task_leaves_the_history_once_it_is_typed(kitfox, model, site, home):
    form = "<form method=post action=/in><input name=u aria-label=User><input name=p type=password aria-label=Word>"
    site.add("/in", "Welcome")
    model.replies += [call("type_into", ref="e2", text="tulip-77", submit=True), "Signed in with tulip-77."]
    model.fallback = "Signed in."
    finished(kitfox("run", "Sign in with tulip-77", "--url", site.add("/", form + "<button>Go</button>"), "--yes"))
    [kept] = [path.read_text() for path in home.glob("history/*.jsonl")]
    assert site.requests("/in")[0].form == {"p": "tulip-77"}
    assert "Sign in with (hidden)" in kept and "tulip" not in kept
