import json

from support.guided import change

BOX = """<label><input type=checkbox {} onchange="fetch('/save', {{method: 'POST'}})"> Weekly digest</label>"""
REPLIES = f"{json.dumps(change('weekly digest', 'turn on', 'on'))}\nWeekly digest = on\nfinish\n"


def play(probe, site, *flags, **how):
    site.add("/save", "")
    url = site.add("/", lambda _: BOX.format("checked" if site.requests("/save") else ""))
    return probe("probe_play.py", "Turn on the weekly digest.", "--url", url, *flags, **how).stdout


def test_a_person_does_a_task_from_the_requests(probe, site):
    shown = play(probe, site, "--yes", "--small", typed=REPLIES)
    assert "- Weekly digest (switch" in shown and "--- done" in shown
    assert shown.count("--- system") == len(site.requests("/save")) == 1


def test_nothing_is_written_without_yes(probe, site):
    assert "--- done" not in play(probe, site, typed=REPLIES, status=1) and not site.requests("/save")


def test_input_that_ends_early_is_named(probe, site):
    assert "The input ended" in play(probe, site, status=1)
