"""Roundup's classic tracker on loopback, signed in as an ordinary user, with issues and people that are made up."""

import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from bench.sites.wsgi import wsgi_server

_ME = "robin"
_USERS = {
    "robin": ("Robin Ashby", "555-0114", "Front Office"),
    "ingrid": ("Ingrid Solheim", "555-0127", "Engineering"),
    "kwame": ("Kwame Boateng", "555-0163", "Engineering"),
    "lucia": ("Lucia Ferraro", "555-0188", "Accounts"),
    "teo": ("Teo Marchetti", "555-0142", "Warehouse"),
    "yuki": ("Yuki Hamada", "555-0175", "Design"),
}
_KEYWORDS = "billing checkout email hardware mobile reports"
# title | priority | status | reporter | assignee | keyword | first message
_ISSUES = """\
Checkout hangs when the basket is empty|bug|resolved|lucia|ingrid|checkout|The spinner never stops.
Invoice totals are off by one cent|urgent|in-progress|lucia|kwame|billing|Seen on orders with three tax rates.
Dark theme for the order pages|wish|deferred|yuki|||The late shift has asked for it.
Label printer skips every other label|bug|chatting|teo|ingrid|hardware|It began after the move to bay 2.
Password reset mail arrives twice|bug|unread|robin||email|Both links work.
Export the stock list as a spreadsheet|feature|testing|teo|kwame|reports|One row for each shelf would do.
Card payments time out at peak hours|critical|in-progress|lucia|ingrid|checkout|Mostly between noon and one.
Logo is blurry on tablets|bug|testing|robin|yuki|mobile|It looks fine on phones.
Search ignores accented letters|bug|chatting|yuki|kwame||Typing cafe does not find the café mugs.
Gift wrapping option|feature|deferred|robin||checkout|Customers ask for it each December.
Nightly backup stops halfway|critical|chatting|kwame|ingrid||It has failed three nights running.
Refund form loses the reason text|bug|in-progress|lucia|kwame|billing|The box is empty after going back.
Weekly sales report is sent on the wrong day|bug|resolved|lucia|kwame|reports|It should go out on Mondays.
Barcode scanner drops the last digit|urgent|need-eg|teo|ingrid|hardware|Only with the older handsets.
Let customers save several addresses|feature|unread|robin|||Home and work, at the least.
Menu covers the basket on small screens|bug|in-progress|robin|yuki|mobile|It cannot be closed either.
Newsletter footer shows the old address|bug|unread|yuki||email|We left Mill Lane last spring.
Discount codes are case sensitive|bug|testing|robin|kwame|checkout|Two customers rang about this.
Show delivery dates in the order history|feature|chatting|teo|yuki||It would save us many calls.
Stock count goes negative after a return|urgent|in-progress|teo|teo||Seen twice with the blue kettles.
Keyboard shortcuts for the packing screen|wish|unread|teo|||A mouse is awkward with gloves on.
Credit notes lack a tax number|urgent|unread|lucia||billing|The auditors noticed.
Product photos load slowly|bug|chatting|robin|yuki|mobile|The garden section is the worst.
Monthly report counts cancelled orders|bug|need-eg|lucia|kwame|reports|The figure for March is too high.
Wish list that can be shared|wish|deferred|yuki|||By a link, with no account needed.
Order confirmation lands in spam|urgent|chatting|robin|ingrid|email|Several customers have said so.
Packing slips print in landscape|bug|done-cbb|teo|ingrid|hardware|The right edge is cut off.
Pay by bank transfer|feature|unread|lucia||billing|Trade customers prefer it.
Session ends in the middle of a long order|bug|unread|robin|||The basket is lost with it.
Translate the help pages into Welsh|wish|unread|yuki|||A quarter of our visitors would use them."""
_REPLIES = [
    (2, "kwame", "We round each line and should round only the total."),
    (4, "ingrid", "Could you try a fresh roll?"),
    (4, "teo", "A fresh roll made no difference."),
    (11, "ingrid", "I thought it was the network, but the link stayed up all night."),
    (11, "kwame", "Found it: the disk on the server called heron is full. The one on osprey is fine."),
    (14, "ingrid", "Please send a photo of a barcode that fails."),
    (26, "ingrid", "Our sender record is out of date. I have asked for it to be changed."),
]


class Site:
    def __init__(self, url: str, folder: Path) -> None:
        from roundup.cgi.wsgi_handler import RequestDispatcher

        self.url, self._lock = url, threading.Lock()
        self._live, self._fresh = folder / "tracker" / "db", folder / "fresh"
        self._tracker = _install(folder / "tracker", url)
        with closing(self._tracker.open("admin")) as db:
            _fill(db)
        shutil.copytree(self._live, self._fresh)
        self._application = RequestDispatcher(str(folder / "tracker"))

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with self._lock:
            return list(self._application(environ, start_response))

    def reset(self) -> None:
        with self._lock:
            shutil.rmtree(self._live)
            shutil.copytree(self._fresh, self._live)

    def stored(self) -> dict[str, str]:
        """Every field that has a value, like `{"issue3.status": "deferred"}`, but for history and dates."""
        with self._lock, closing(self._tracker.open("admin")) as db:
            fields = {
                f"{kind}{item}.{name}": _text(db, prop, db.getclass(kind).get(item, name))
                for kind in db.getclasses()
                for item in db.getclass(kind).list()
                for name, prop in db.getclass(kind).getprops(protected=False).items()
                if kind != "msg" or name == "content"
            }
        return {name: text for name, text in fields.items() if text}


def _text(db: Any, prop: Any, value: Any) -> str:
    """Links are given by name, or by number where there is none."""
    if not value or not hasattr(prop, "classname"):
        return " ".join(str(value or "").split())
    linked, items = db.getclass(prop.classname), value if isinstance(value, list) else [value]
    key = linked.getkey()
    return ",".join(sorted(linked.get(item, key) if key else item for item in items))


def _install(home: Path, url: str) -> Any:
    from roundup import admin, init, instance, password

    settings = {
        "TRACKER_NAME": "Shop issues",
        "TRACKER_WEB": url + "/",
        "RDBMS_BACKEND": "sqlite",
        "MAIL_DOMAIN": "example.invalid",
        "MAIL_HOST": "127.0.0.1",
        "MAIL_DEBUG": str(home / "mail.txt"),  # mail goes to this file and is not sent
    }
    init.install(str(home), admin.AdminTool().listTemplates()["classic"]["path"], settings)
    (home / "detectors" / "nosyreaction.py").unlink()  # as in Roundup's demo: nobody is notified or subscribed
    tracker = instance.open(str(home))
    tracker.init(password.Password("benchmark", scheme="SSHA", config=tracker.config))
    return tracker


def _message(db: Any, author: str, text: str) -> str:
    from roundup.date import Date

    db.setCurrentUser(author)
    return str(db.msg.create(author=author, content=text, date=Date(".")))


def _fill(db: Any) -> None:
    for name, (realname, phone, organisation) in _USERS.items():
        details = {"realname": realname, "phone": phone, "organisation": organisation}
        db.user.create(username=name, address=f"{name}@example.invalid", roles="User", **details)
    for name in _KEYWORDS.split():
        db.keyword.create(name=name)
    for number, line in enumerate(_ISSUES.splitlines(), 1):
        title, priority, status, reporter, assignee, keyword, text = line.split("|")
        said = [(reporter, text)] + [(author, reply) for issue, author, reply in _REPLIES if issue == number]
        messages = [_message(db, *message) for message in said]
        db.setCurrentUser(reporter)
        links = {"assignedto": assignee or None, "keyword": keyword.split(), "nosy": [reporter]}
        db.issue.create(title=title, priority=priority, status=status, messages=messages, **links)
    db.commit()


@contextmanager
def serve() -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as folder, wsgi_server(_ME) as (server, url):
        server.set_app(site := Site(url, Path(folder)))
        yield site
