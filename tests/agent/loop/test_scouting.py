"""The scout finds what is elsewhere on a site, changes nothing, and what it learns is kept."""

import pytest

from kitfox.cli import main
from support.guided import change, claim, pick, prompt, until_done
from support.site import Page

MENU = """<nav><a href=/>Home</a> <a href=/alerts>Alerts</a> <a href=/team>Team</a> <a href=/help>Help</a>
<a href=/bye>Sign out</a> <a href=/wipe>Delete</a></nav>"""
NAMES = ["Al Roy", "Cy Orr", "Di Fox", "Ed Poe", "Flo Ng", "Gus Li", "Hal Wu", "Bo Lund", "Ida Oz"]


@pytest.fixture
def portal(site, model):
    def alerts(_):
        box = f'<input type=checkbox {"checked" if len(site.requests("/save")) % 2 else ""} onchange="{post}">'
        return f"<title>Alerts</title>{MENU}<label>{box} Weekly digest</label>"

    def team(seen):
        gone = [seen.query["who"] for seen in site.requests("/remove")]
        row = "<tr><td>{0}<td>Member<td><form method=post action='/remove?who={0}'><button>Remove</button></form>"
        rows = "".join(row.format(name) for name in (NAMES[6:] if seen.query else NAMES[:6]) if name not in gone)
        return f"<title>Team</title>{MENU}<table>{rows}</table>" + "<a rel=next href=?page=2>Next</a>" * (
            not seen.query
        )

    post = "fetch('/save', {method: 'POST'})"
    model.fallback = claim()
    site.add("/alerts", alerts)
    site.add("/team", team)
    site.add("/save", "")
    site.add("/remove", Page("", 303, headers={"Location": "/team?page=2"}))
    site.add("/help", MENU + "<script>localStorage.seen = 'help'; fetch('/seen', {method: 'POST'})</script>")
    return site.add("/", f"<title>Home</title>{MENU}<script>document.write('Seen: ' + localStorage.seen)</script>")


async def test_a_setting_elsewhere_is_found_and_nothing_else_is_touched(agent, turn, model, site, portal, mode):
    model.goal, model.replies = change("weekly digest", "turn on", "on"), [pick("Weekly digest", "on")]
    events = await turn(made := await agent(mode), "Turn on the weekly digest.", portal)
    assert (events[-1].outcome, len(model.chats)) == ("done", 2), events[-1]
    assert site.requests("/help") and not site.requests("/bye") + site.requests("/wipe")
    assert [seen.path for seen in site.seen if seen.method != "GET"] == ["/save"]
    assert "Seen: undefined" in (await made.stepper.open(portal)).text


async def test_a_row_on_the_second_page_is_found(agent, turn, model, site, portal):
    model.goal, model.replies = change("Bo Lund", "remove"), [pick("Bo Lund")]
    answer = (await turn(await agent("guided"), "Remove Bo Lund.", portal))[-1]
    assert answer.outcome == "done" and [seen.query["who"] for seen in site.requests("/remove")] == ["Bo Lund"]


async def test_the_map_is_reused_listed_and_forgotten(agent, turn, model, site, portal, capsys):
    for value in ("on", "off"):
        model.goal, model.replies = change("weekly digest", f"turn {value}", value), [pick("Weekly digest", value)]
        assert (await turn(await agent("guided"), f"Turn {value} the weekly digest.", portal))[-1].outcome == "done"
    assert len(site.requests("/help")) == 1
    assert main(["sites", "list", site.url]) == 0 and "  Alerts\n" in capsys.readouterr().out
    assert main(["sites", "forget"]) == 0 and f"Forgot {site.url}" in capsys.readouterr().out
    assert main(["sites", "list", site.url]) == 2


async def test_a_switch_behind_a_button_is_found_and_no_button_reaches_the_server(agent, turn, model, site):
    def page(_):
        state = "checked" if site.requests("/save") else ""
        tools = "".join(f"<button onclick=\"fetch('/acted')\">Brush {name}</button>" for name in "abcdefghijklmnop")
        return f"""{tools}<button onclick="panel.hidden = false">Canvas</button><div id=panel hidden>
        <label><input type=checkbox {state} onchange="fetch('/save', {{method: 'POST'}})"> Snap to grid</label>
        <button>Rulers</button></div>"""

    site.add("/save", "")
    model.goal, model.fallback = change("snap to grid", "turn on", "on"), until_done("Snap", "on")
    answer = (await turn(await agent("guided"), "Turn on snap to grid.", site.add("/", page)))[-1]
    assert answer.outcome == "done" and not site.requests("/acted")


async def test_with_cookies_the_model_is_shown_the_navigation_and_its_visit_is_mapped(agent, turn, model, site, portal):
    portal = portal.replace("127.0.0.1", "members.localhost")  # the browser is shared, and so are its cookies
    site.add("/", Page(f"<title>Home</title>{MENU}", headers={"Set-Cookie": "sid=1"}))
    model.goal = change("weekly digest", "turn on", "on")
    model.replies = [pick("Alerts"), pick("Team"), pick("Weekly digest", "on")]
    answer = (await turn(await agent("guided"), "Turn on the weekly digest.", portal))[-1]
    assert "Navigation: [e1] Home [e2] Alerts" in prompt(model.chats[0])
    assert answer.outcome == "done" and not site.requests("/help")
