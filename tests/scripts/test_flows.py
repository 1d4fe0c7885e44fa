import pytest

FORM = '<form method="post" action="/find"><input type="search" name="q" aria-label="Title"></form>'


@pytest.mark.parametrize("name", ["probe_act_flow.py", "probe_browser.py"])
def test_the_bundled_page(probe, name, monkeypatch):
    monkeypatch.setenv("KITFOX_ACTING__ACTION_TOOL_STYLE", "interact")
    output = probe(name).stdout
    steps = [line[3:].partition(":")[0] for line in output.splitlines() if line.startswith("== ")]
    assert [step for step in steps if not step.startswith(("check", "leave"))] == [
        "open",
        "read",
        "type and submit",
        "reread",
        "stale ref",
        "close",
    ]
    assert "extension 4471" in output and output.count("(error,") == 1 and "PASSED" in output


def test_another_url(probe, site):
    site.add("/find", lambda seen: f"<p>3 copies of {seen.form['q']}</p>")
    probe("probe_act_flow.py", site.add("/", FORM), "--text", "Dune", "--expect", "3 copies of Dune")
    assert [seen.form for seen in site.requests("/find")] == [{"q": "Dune"}]


def test_a_wrong_result_exits_with_1(probe):
    assert "does not show 'room 999'" in probe("probe_act_flow.py", "--expect", "room 999", status=1).stderr


def test_a_page_with_no_field_exits_with_1(probe, site):
    assert "no text field" in probe("probe_browser.py", site.add("/", "<p>Only text</p>"), status=1).stderr
