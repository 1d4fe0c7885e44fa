"""What the agent's code knows about the task at hand: the tab in use, its controls, and what has been read and done."""

import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from kitfox import wording
from kitfox.records import Call

if TYPE_CHECKING:  # the UI needs this module before the MCP library has loaded
    from kitfox.toolbox import Output

REF = re.compile(r"\[(e\d+)\] ?")
# The call worked, and the site did not.
_TROUBLE = re.compile(
    r"^(A request failed: (?!GET)\w+ /.*|The form was not sent\..*|The site answered HTTP \d+\.|Blocked: [^.]*\."
    r"|This address could not be opened\.)",
    re.M,
)
_LINKS_KEPT = 300
_ROW_LENGTH = 200  # a longer line is prose
_ROW_CONTROLS = 5  # a line with more, and without cells, is a menu


@dataclass(frozen=True)
class Control:
    ref: str
    role: str
    label: str
    href: str = ""
    state: tuple[str, ...] = ()
    value: str = ""
    type: str = ""
    options: tuple[str, ...] = ()
    form: int = 0
    method: str = ""
    submits: bool = False
    context: tuple[str, ...] = ()

    @classmethod
    def from_meta(cls, facts: dict[str, Any]) -> "Control":
        known = {name: value for name, value in facts.items() if name in cls.__dataclass_fields__}
        plain: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in known.items()
        }
        return cls(**plain)


def _is_row(line: str) -> bool:
    return len(line) < _ROW_LENGTH and (" | " in line or len(REF.findall(line)) <= _ROW_CONTROLS)


def _with_rows(controls: list[Control], view: str, known: dict[str, Control]) -> dict[str, Control]:
    """The controls by ref. Links that read the same and lead apart, as "Edit" does in a list, get their row's words."""
    targets: dict[str, set[str]] = {}
    for link in controls:
        targets.setdefault(link.label, set()).add(link.href)
    repeated = {label for label, hrefs in targets.items() if len(hrefs - {""}) > 1}
    rows = {ref: line for line in view.splitlines() if _is_row(line) for ref in REF.findall(line)}
    found = {control.ref: control for control in controls}
    for link in controls:
        if link.href and link.label in repeated:
            cells = (cell.strip(" #|") for cell in re.split(r"\[e\d+\]| \| ", rows.get(link.ref, "")))
            words = [cell for cell in cells if re.search(r"\w", cell)]
            row = tuple(
                cell for at, cell in enumerate(words) if cell != link.label and (not at or cell not in repeated)
            )
            old = known.get(link.ref)
            found[link.ref] = replace(link, context=row[:4] or (old.context if old and old.href == link.href else ()))
    return found


@dataclass(frozen=True)
class Deed:
    """A call of this turn, and what came of it."""

    call: Call
    control: Control | None
    url: str  # where it was made
    error: bool
    changed: bool
    navigated: bool
    reply: str = ""

    def seen_from(self, tab_id: str) -> "Deed":
        """Each tab counts its refs from e1, so another tab's are marked with that tab."""
        if not self.control:
            return self
        own, ref = self.call.arguments.get("tab_id"), self.control.ref.rpartition("/")[2]
        return replace(self, control=replace(self.control, ref=ref if own == tab_id else f"{own}/{ref}"))


@dataclass
class Reading:
    """All that the model has been shown of one page."""

    title: str
    text: str = ""
    turn: int = 0


@dataclass
class Situation:
    task: str = ""
    turn: int = 0
    tab_id: str = ""
    url: str = ""
    title: str = ""
    former_url: str = ""  # where a resumed conversation was, before its tabs were lost
    controls: dict[str, Control] = field(default_factory=dict)
    next_offset: int | None = None
    query: str = ""  # the one that `next_offset` belongs to
    dialog: dict[str, str] | None = None
    trail: list[str] = field(default_factory=list)  # the pages that "back" leads through
    openers: list[tuple[str, list[str]]] = field(default_factory=list)  # tabs left for a popup, with their trails
    results: list[dict[str, str]] = field(default_factory=list)  # of the last search
    readings: dict[str, Reading] = field(default_factory=dict)
    known_urls: set[str] = field(default_factory=set)  # all that a tool returned or the user gave
    deeds: list[Deed] = field(default_factory=list)

    links: dict[str, str] = field(default_factory=dict)  # the latest ones shown, by label
    blockers: list[str] = field(default_factory=list)  # the refs of the buttons on what covered the last target
    secrets: list[str] = field(default_factory=list)  # the placeholders that this page's login takes
    instant_answer: bool = False  # the last call was a search that gave one
    was_shown_page: bool = False  # the turn before only opened a page for this one
    has_sent: bool = False  # a step of this turn has made the page send a request that is no GET
    last_error: str = ""  # what went wrong in the last call

    def begin(self, task: str) -> None:
        self.last_error, self.blockers, self.instant_answer, self.has_sent = "", [], False, False
        self.was_shown_page = bool(self.deeds) and all(deed.call.given for deed in self.deeds)
        self.task, self.turn, self.deeds = task, self.turn + 1, []
        self.known_urls.update(wording.urls(task))

    def control(self, call: Call) -> Control | None:
        number = re.search(r"\d+", str(call.arguments.get("ref", "")))
        same_tab = call.arguments.get("tab_id") == self.tab_id
        return self.controls.get(f"e{number[0]}") if number and same_tab else None

    def did(self, call: Call, output: "Output") -> None:
        meta = output.meta
        trouble = _TROUBLE.search(output.text) if "tab_id" in meta else None
        self.last_error = output.text.partition("\n")[0] if output.error else trouble[0] if trouble else ""
        self.blockers = REF.findall(output.text) if "is covered by a dialog" in self.last_error else []
        self.instant_answer = "results" in meta and bool(re.search(r"^Answer: ", output.text, re.M))
        changed = meta.get("changed", not output.error)
        navigated = meta.get("navigated", False)
        self.deeds.append(Deed(call, self.control(call), self.url, output.error, changed, navigated, output.text))
        if meta.get("navigated") and meta.get("url") != self.url:
            going_back = call.arguments.get("url") == "back"
            same_tab = meta.get("tab_id") == self.tab_id
            self.trail = self.trail[:-1] if going_back else [*self.trail, self.url] if same_tab else []
        if self.openers and call.arguments.get("tab_id") == self.openers[-1][0]:
            self.trail = self.openers.pop()[1]
        self.has_sent |= bool(meta.get("sent")) and not call.given
        self.observe(call, output)

    def entered_popup(self, opener: str, output: "Output") -> None:
        """Take in the first look at a tab that the last deed has opened. If that shows no page, the deed has failed."""
        if not output.error:
            self.openers.append((opener, self.trail))
            self.trail = []
        if (trouble := _TROUBLE.search(output.text)) and not trouble[0].startswith("A request"):
            self.last_error, self.deeds[-1] = trouble[0], replace(self.deeds[-1], error=True)

    def observe(self, call: Call, output: "Output") -> None:
        meta = output.meta
        if "results" in meta:
            self.results = meta["results"]
            self.known_urls.update(result["url"] for result in self.results)
        if not output.error:
            self.known_urls.update(wording.urls(output.text))
        if "tab_id" in meta:
            if meta["tab_id"] != self.tab_id:
                self.deeds = [deed.seen_from(meta["tab_id"]) for deed in self.deeds]
            self.tab_id, self.url, self.title = meta["tab_id"], meta["url"], meta.get("title", self.title)
            self.dialog = meta.get("dialog")
            self.secrets = meta.get("secrets", [] if meta.get("navigated") else self.secrets)
            if "controls" in meta:
                controls = [Control.from_meta(facts) for facts in meta["controls"]]
                self.controls = _with_rows(controls, output.text, self.controls)
                self.known_urls.update(control.href for control in self.controls.values())
                links = {control.label: control.href for control in self.controls.values() if control.href}
                self.links = dict(list((self.links | links).items())[-_LINKS_KEPT:])
            if "next_offset" in meta:
                self.next_offset, self.query = meta["next_offset"], call.arguments.get("query", "")
        elif self.tab_id and self._lost_tab(call, output):
            self.tab_id, self.url, self.title, self.controls = "", "", "", {}
            self.next_offset, self.dialog, self.trail = None, None, []
            if call.tool == "close_all_tabs":
                self.openers.clear()
        if meta.get("url"):
            self.known_urls.add(meta["url"])

    def _lost_tab(self, call: Call, output: "Output") -> bool:
        if call.tool == "close_all_tabs":
            return True
        gone = "closed" in output.meta or (output.error and re.search(r"is gone:|is no tab|tabs are lost", output.text))
        return call.arguments.get("tab_id") == self.tab_id and (call.tool == "close_tab" or bool(gone))

    def read(self, url: str, title: str, seen: str) -> None:
        reading = self.readings.pop(url, Reading(title))
        self.readings[url] = Reading(title or reading.title, f"{reading.text[-20_000:]}\n{seen}", self.turn)
        self.known_urls.add(url)
