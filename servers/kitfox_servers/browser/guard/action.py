"""One action as the guard knows it: what it presses and edits, and whether the user has agreed to it."""

import itertools
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from kitfox_core import acting_words
from kitfox_core.consent import Question
from kitfox_servers.browser.guard.edits import Edit
from kitfox_servers.browser.guard.outgoing import Outgoing
from kitfox_servers.browser.page.snapshot import Control, Snapshot


@dataclass
class Form:
    id: int
    action: str
    posts: bool
    names: list[str]
    purpose: str  # "search", "login" or nothing


@dataclass
class Action:
    page: Snapshot | None  # before it
    is_move: bool = False  # to an address, or through the history
    is_account: bool = False  # the page is private, or the user is signed in there
    id: int = field(default_factory=itertools.count(1).__next__)
    started: float = field(default_factory=time.monotonic)
    forms: dict[tuple[str, int], Form] = field(default_factory=dict)
    control: Control | None = None  # the one that is acted on
    pressed: Control | None = None  # the button or link behind a click or a key
    deed: str = ""  # in words, such as: click "Save"
    edits: dict[tuple[str, ...], Edit] = field(default_factory=dict)
    has_yes: bool = False
    has_written: bool = False
    has_asked_link: bool = False
    refused: Question | None = None

    @property
    def form(self) -> Form | None:
        return self.forms.get((self.control.document, self.control.form)) if self.control else None

    @property
    def label(self) -> str:
        return self.pressed.label if self.pressed else ""

    @property
    def submits(self) -> bool:
        """It is one that sends its control's form."""
        return bool(self.pressed and self.pressed.form and (self.pressed.submits or self.pressed.role == "textbox"))

    @property
    def signs_in(self) -> bool:
        """A name and a password alone may as well make an account."""
        form = self.form if self.submits else None
        return bool(form and form.purpose == "login" and acting_words.offers_sign_in(self.label))

    @property
    def is_search(self) -> bool:
        is_box = bool(self.control and self.control.type == "search")
        return (self.form.purpose == "search" if self.form else is_box) and not self.says_it_writes

    @property
    def says_it_writes(self) -> bool:
        return acting_words.label_writes(self.label)

    def only_reads(self, outgoing: Outgoing) -> bool:
        """Whether a request of this action searches, filters or pages. A form is judged by its structure alone."""
        if outgoing.says_it_writes or self.says_it_writes or (self.is_move and outgoing.kind == "page"):
            return False
        is_posted_form = bool(self.form and self.form.posts and self.submits)
        return self._searches_by(outgoing) or (outgoing.only_reads and not is_posted_form)

    def _searches_by(self, outgoing: Outgoing) -> bool:
        """Whether the request is that of a search form, or of a search box."""
        there = [form for form in self.forms.values() if form.posts and form.action == outgoing.url]
        if self.form in there or outgoing.kind != "page":
            return self.is_search or bool(self.control and self.control.type == "search" and not self.submits)
        fitting = [form for form in there if set(outgoing.fields) <= set(form.names)]
        return bool(fitting) and all(form.purpose == "search" for form in fitting)

    def sends_form(self, outgoing: Outgoing) -> bool:
        form = self.form
        return outgoing.kind == "page" or self.submits or bool(form and form.posts and form.action == outgoing.url)

    def confirms(self, earlier: "Action") -> bool:
        """Whether it only answers the "Are you sure?" that an earlier action has brought up, in a dialog or a page."""
        if not (self.page and self.pressed):
            return False
        if earlier.has_asked_link and earlier.pressed and self.form and self.submits:
            is_same_place = urlsplit(self.form.action).path == urlsplit(earlier.pressed.href).path
            return is_same_place and all(it.role == "button" for it in self.page.form_of(self.pressed))
        buttons = [it for line in self.page.lines if line.region == "dialog" for it in line.controls]
        is_bare = len(buttons) <= 3 and all(it.role in ("button", "clickable") for it in buttons)
        return is_bare and any(it.key == self.pressed.key for it in buttons)
