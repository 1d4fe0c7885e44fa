"""Guided steps into a tab that the page opens, and out again."""

from support.guided import first_choice, labels, offered
from support.site import closed_port_url


def preferring(*verbs):
    def reply(body):
        moves = offered(body)
        return next(({verb: moves[verb][0]} for verb in verbs if verb in moves), None) or first_choice(body)

    return reply


async def test_a_tab_that_does_not_load_is_not_done(agent, turn, model, site):
    model.fallback = preferring("done", "give_up")
    url = site.add("/", f"<a href={closed_port_url()} target=_blank>Timetable</a>")
    assert (await turn(await agent("guided"), "Open the Timetable.", url))[-1].outcome == "gave_up"


async def test_back_leads_from_a_new_tab_to_the_one_that_opened_it(agent, turn, model, site):
    model.fallback = preferring("done", "go", "click")
    site.add("/rules", "<p>Be kind.")
    page = """<a href=/rules target=_blank>Rules</a> <button onclick="this.outerHTML = 'Welcome'">Agree</button>"""
    events = await turn(await agent("guided"), 'Click "Rules", then click "Agree".', site.add("/", page))
    assert (labels(events)[-1], events[-1].outcome) == ('click "Agree"', "done")
    assert "Welcome" in events[-1].text


async def test_the_task_goes_on_in_the_opener_when_a_popup_closes_itself(agent, turn, model, site):
    model.fallback = preferring("done", "click")
    site.add("/pay", '<button onclick="opener.end.hidden = false; window.close()">Allow</button>')
    page = """<button onclick="window.open('/pay')">Connect</button>
        <button id=end hidden onclick="this.outerHTML = 'Linked'">Finish</button>"""
    task = 'Click "Connect", then "Allow", then "Finish".'
    events = await turn(await agent("guided"), task, site.add("/", page))
    assert (labels(events)[-1], events[-1].outcome) == ('click "Finish"', "done"), labels(events)
