import pytest

from kitfox_core.acting_words import link_acts, may_make_record

ACTING = """Approve /leave/9/approve; Archive /mail/2/archive; Trash /mail/2/trash; Add to cart /cart/add?id=4
Mark all as read /mail/readall; ▲ /vote?id=7&dir=up; ✕ /del.php?id=5; Newsletter abbestellen /n?x=1
Déconnexion /bye; Bye /session/end
✕ /index.php?action=remove&row=3; Go /x?sectok=abc; Delete /items/7; 削除 /x/y
⋯ /api/deleteUser?u=bo"""
SHOWING = """Trash /mail/trash; 2020 /archive/2020; Remove old API /issues/12; Add user /admin/user/add/
Search /s?q=delete
os.remove() /library/os.html; Orders /orders/12; Closed /issues?state=closed; Edit /tickets/7/edit
Cancel /tickets/7; How to delete a branch in Git /wiki/branches; Deleted items /mail/deleted; Next /list?page=2
Settings /users/7/settings"""


def links(text):
    return [tuple(it.strip().rsplit(" ", 1)) for it in text.replace("\n", ";").split(";")]


@pytest.mark.parametrize(("label", "path"), links(ACTING))
def test_a_link_that_says_that_it_acts(label, path):
    assert link_acts(label, f"https://app.test{path}")


@pytest.mark.parametrize(("label", "path"), links(SHOWING))
def test_a_link_that_only_shows_something(label, path):
    assert not link_acts(label, f"https://app.test{path}")


@pytest.mark.parametrize(
    ("path", "title", "makes"),
    [("/notes/new", "", True), ("/x", "Neue Notiz", True), ("/verify?token=1", "", True), ("/news", "News", False)],
)
def test_an_address_that_may_make_a_record(path, title, makes):
    assert may_make_record(f"https://app.test{path}", title) == makes
