"""What the user has pointed at is found again with other values; a login is known by its shape."""

import pytest

from kitfox.loop.page import Page
from kitfox.replay import logins, reading
from kitfox.replay.script import Step
from kitfox_core.errors import KitfoxError


def page(*lines):
    return Page("", "", {"lines": [(line.lstrip("^"), 0, "", line.startswith("^")) for line in lines]})


@pytest.mark.parametrize(
    ("shown", "text", "later", "found"),
    [
        (["Bo", "Phone: 555"], "555", ["Wu", "Fax: 1", "Phone: 777"], "777"),
        (["Phone: 555"], "Phone: 555", ["Phone: none"], "none"),
        (["Phone | 555 | Fax | 1"], "555", ["Phone | 777 | Fax | 22"], "777"),
        (["Bo has extension 4471."], "Bo has extension 4471.", ["Hi", "Wu has extension 9."], "Wu has extension 9."),
        (["Manager", "Ida Berg"], "Ida Berg", ["News", "Manager", "Al Roy"], "Al Roy"),
        (["^Name | Room", "Al | 1", "Bo | 2"], "2", ["^Name | Floor | Room", "Wu | 3 | 7", "Al | 1 | 1"], "7"),
        (["^Name | Room", "Bo | 2"], "Name", ["^Name | Room", "Wu | 7", "End"], [{"Name": "Wu", "Room": "7"}]),
    ],
)
def test_it_is_found_again(shown, text, later, found):
    step = reading.step_for(page(*shown), text, shown[-1].replace("|", ""), {"who": "Bo"})
    assert reading.read(page(*later), step, {"who": "Wu"}) == found
    with pytest.raises(KitfoxError):
        reading.read(page("Search", "Nobody was found."), step, {"who": "Wu"})


def steps(text):
    """Each is a button's label, or a field's with `=`."""
    fields = ((it.partition("="), it) for it in text.split(", "))
    made = [
        Step(do="type" if mark else "click", role="x", label=label, value=value) for (label, mark, value), _ in fields
    ]
    return [Step(do="open"), *made]


@pytest.mark.parametrize(
    ("text", "login"),
    [
        ("User=a, Password=b, Go, Reports", range(1, 4)),
        ("Reports, Log in, User=a, Key={{secret:k}}, Go", range(2, 6)),
        ("Email=a, Next, Password=b, Sign in, Code={{totp:k}}, Verify, Reports", range(1, 7)),
        ("Add user, Name=a, Password=b, Save", range(0)),
        ("Name=a, Password=b, Save", range(0)),
        ("Name=a, Password=b, Password again=b, Go", range(0)),
        ("Surname=a, Find", range(0)),
    ],
)
def test_only_a_login_may_be_left_out(text, login):
    assert logins.steps_of(steps(text), {}) == login
