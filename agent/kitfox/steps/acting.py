"""The moves on a page's controls. A small model chooses well only among a few that all make sense."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urldefrag

from kitfox import wording
from kitfox.records import Call
from kitfox.situation import Control
from kitfox.steps import forms, repeats, texts
from kitfox.steps.kinds import FIELDS, TICKS, is_blank, is_onward, is_search_box, is_submit, reveals
from kitfox.steps.menu import FREE_TEXT, Move, fixed
from kitfox.steps.plan import Plan

_FEW_CONTROLS, _FEW_FIELDS = 12, 5
_MOST_SEARCHES = 2  # in sites' own boxes, for one task
_TEXT_OR_NUMBER = {"anyOf": [FREE_TEXT, {"type": "number"}]}  # made to quote a number, a model writes "?"


def _kind(control: Control) -> str:
    """What people call a control when they do not use its label. Links and buttons are too many to tell apart so."""
    if control.role == "textbox":
        return "textarea" if control.type == "multiline" else "text input textbox field"
    return {"select": "list dropdown", "link": "", "clickable": "", "button": ""}.get(control.role, control.role)


def _says_more(button: Control, other: Control) -> bool:
    """Beside "Save", "Save and add another" does more than was asked."""
    return button.label != other.label and f" {other.label} ".lower() in f" {button.label} ".lower()


class Acting:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._now = plan, plan.situation
        self._names = {control.ref: name for name, control in plan.shown.items()}
        self._usable = [
            c for c in plan.shown.values() if "disabled" not in c.state and c.role != "file" and not self._spent(c)
        ]

    def _spent(self, control: Control) -> bool:
        """Whether acting on it again could only repeat or undo something."""
        now = self._now
        for deed in reversed(now.deeds):
            if deed.control and deed.control.ref == control.ref:
                is_more = control.role == "select" or is_onward(control)
                if not (is_more and deed.changed and not deed.error):
                    return True
            if deed.changed and not deed.error and deed.control:
                break
        if control.href and any(deed.control and deed.control.href == control.href for deed in now.deeds):
            return True
        if repeats.goes_in_a_circle(self._plan, control):
            return True
        if control.href and (self._plan.is_question or not self._plan.named.get(control.ref)):
            visited = {urldefrag(deed.url).url for deed in now.deeds} - {urldefrag(now.url).url}
            return control.href == now.url or urldefrag(control.href).url in visited
        if is_search_box(control) and (self._plan.is_question or not self._plan.unclaimed(control)):
            return sum(bool(deed.control and is_search_box(deed.control)) for deed in now.deeds) >= _MOST_SEARCHES
        if control.role == "select":
            return self._plan.used(control) and not self._plan.options_left(control)
        return (control.role in (*TICKS, "tab") or "collapsed" in control.state) and self._plan.used(control)

    def moves(self) -> Iterator[Move]:
        plan = self._plan
        sensible = self._sensible()
        for control in sensible[:1] if len({c.href or c.ref for c in sensible}) == 1 else sensible:
            if control in plan.fields and (plan.is_typing or plan.record.is_elsewhere):
                yield self._fill(control)
            elif control.role == "select":
                yield self._select(control)
            else:
                yield fixed("click", self._names[control.ref], "click", tab_id=self._now.tab_id, ref=control.ref)
        last = plan.acts[-1].call if plan.acts else None
        typed_last = last and last.tool == "type_into" and not last.arguments.get("submit")
        if typed_last and not plan.left and not plan.unsent and not plan.to_click:
            yield fixed("press", "Enter", "press_key", tab_id=self._now.tab_id, key="Enter")

    def _sensible(self) -> list[Control]:
        """What the task names comes first and alone. Only where it names nothing is the whole page on offer."""
        plan = self._plan
        possible = [
            control
            for control in self._usable
            if not (is_submit(control) and plan.holds_back(control))
            and not plan.is_early(control)
            and control.ref not in plan.elsewhere
            and not (control.ref in plan.named and plan.named[control.ref].refused)
            and (control.role != "textbox" or control in plan.fields or "readonly" in control.state)
            and (control.role != "select" or control.options)
            and not forms.is_off_limits(plan, control, plan.left)
        ]
        if dialog := [control for control in possible if control.ref in self._now.blockers]:
            return dialog
        if pending := [plan.calendar_step] if plan.calendar_step else plan.confirming or plan.suggestions:
            return pending
        if plan.record.is_elsewhere:
            harmless = list(filter(plan.record.is_harmless, possible))
            return plan.record.ways(harmless) or ([] if plan.record.is_missing else self._ranked(harmless))
        left = [control for control in possible if control in plan.left]
        named = [control for control in possible if control in plan.to_click]
        if left:
            # A link named in an earlier clause may have to be followed before the form is the right one.
            first = min((plan.named[c.ref].clause for c in left if c.ref in plan.named), default=0)
            fields = [control for control in left if control.role == "textbox"]
            return [c for c in named if plan.named[c.ref].clause < first] or [c for c in left if c not in fields[1:]]
        if plan.sought and not any(plan.unclaimed(field) for field in plan.fields if not is_search_box(field)):
            hiding = [control for control in possible if reveals(control)]
            if hiding and not [control for control in named if not is_submit(control)]:
                return hiding[:1]
        if plan.unsent:  # a link of the same name would throw away what was entered
            form = plan.unsent.form
            sending = [
                control for control in possible if is_submit(control) and control.form == form and not control.href
            ]
            sending = [c for c in sending if c.ref in plan.named or not any(_says_more(c, b) for b in sending)]
            named = [c for c in named if not c.href or not any(c.label == button.label for button in sending)]
            if plan.unsent.method == "post" and sending:
                named = [control for control in named if not control.href]
            if plan.is_question or not named:
                return self._with_form([c for c in sending if c.ref in plan.named] or sending, possible)
        if named and not plan.is_question:
            return self._with_form(named, possible)
        return self._ranked(possible)

    def _with_form(self, named: list[Control], possible: list[Control]) -> list[Control]:
        """Beside a named submit button: what else of its form the task may mean without naming it."""
        plan = self._plan
        if not any(map(is_submit, named)) or plan.mentions.says("nothing|none"):
            return named
        if any((mention := plan.named.get(c.ref)) and mention.strength > 2 and not mention.clause for c in named):
            return named
        settled = {c.role for c in plan.shown.values() if c.ref in plan.named and c.role in TICKS}
        settled |= {
            deed.control.role for deed in plan.acts if deed.control and deed.control.role in ("radio", "select")
        }
        settled |= {"textbox", *TICKS} if plan.typed and plan.mentions.quotes and not plan.sought else set()
        forms = {control.form for control in named}
        rest = [c for c in possible if c.form in forms and c.role in FIELDS and c.role not in settled]
        if plan.edit.verb and plan.entries:  # a record's other fields stay as they are
            rest = [control for control in rest if "required" in control.state and is_blank(control)]
        elif len(rest) > _FEW_FIELDS:
            rest = [
                c for c in rest if "required" in c.state or wording.shared_terms(c.label, plan.task) or c.role in TICKS
            ]
        rest = [c for c in rest if "multiple" not in c.state or wording.shared_terms(c.label, plan.task) or not c.form]
        blank = [control for control in rest if control.role == "textbox" and is_blank(control) and plan.is_typing]
        return [*blank[:1], *(control for control in rest if control.role != "textbox"), *named]

    def _ranked(self, possible: list[Control]) -> list[Control]:
        """The fields, the ways on, and the links and buttons that share most words with the task, if any do."""
        plan = self._plan
        possible = [control for control in possible if not forms.is_a_gamble(plan, control)]
        blank = [control for control in possible if control in plan.fields and not is_search_box(control)]
        if plan.is_typing:
            possible = [control for control in possible if control not in blank[1:]]  # a form is filled in order
        if not plan.is_question and not plan.mentions.says("search|find|look") and len(possible) > _FEW_CONTROLS:
            possible = [c for c in possible if not is_search_box(c)] if plan.mentions.quotes else possible
        if any(map(self._is_described, possible)) and not plan.mentions.says("search|type|enter|fill|look up"):
            possible = [control for control in possible if control.role != "textbox" or control.method == "post"]
        scores = {c.ref: wording.overlap(plan.business, " ".join([c.label, _kind(c), *c.context])) for c in possible}
        fields = [control for control in possible if control.role == "textbox" and plan.is_typing]
        best = max((scores[control.ref] for control in possible if control not in fields), default=0)
        is_small = len(possible) <= _FEW_CONTROLS and not plan.is_question
        kept = [
            control
            for control in possible
            if control in fields
            or (best and scores[control.ref] >= 0.6 * best)
            or (is_onward(control) and (len(control.label) > 4 or not control.href))
            or (is_submit(control) and plan.unsent)
            or (is_small and control.role in ("select", *TICKS))
        ]
        if best or (not is_small and any(map(is_search_box, kept))):
            return kept
        elsewhere = [c for c in possible if not c.href or urldefrag(c.href).url != urldefrag(self._now.url).url]
        return kept if plan.is_question and len(elsewhere) > _FEW_CONTROLS else elsewhere

    def _is_described(self, control: Control) -> bool:
        """Whether the task has several of a link's words, and so many that there is no need to search."""
        task = wording.without_errand(self._plan.task)
        is_close = len(wording.shared_terms(control.label, task)) > 1 and wording.overlap(control.label, task) >= 0.4
        return bool(control.href) and is_close

    def _fill(self, control: Control) -> Move:
        plan = self._plan
        alone = sum(c.form == control.form and c.role == "textbox" for c in plan.shown.values()) == 1
        names_button = any(is_submit(c) and c.form == control.form for c in plan.to_click)
        arguments: dict[str, Any] = {"tab_id": self._now.tab_id, "ref": control.ref}
        is_query = is_search_box(control) and (plan.record.is_elsewhere or (alone and not names_button))
        submit = {"submit": True} if is_query else {}
        choices = list(dict.fromkeys(texts.candidates(plan, control)))

        def make(reply: dict[str, Any]) -> Call:
            return Call("type_into", arguments | {"text": wording.as_written(str(reply["text"]), plan.task)} | submit)

        name = self._names[control.ref]
        if choices:
            return Move("fill", name, make, {"text": {"enum": choices}})
        return Move(
            "fill", name, make, {"text": _TEXT_OR_NUMBER}, f'Think briefly, in words: what belongs in "{name}"?'
        )

    def _select(self, control: Control) -> Move:
        arguments = {"tab_id": self._now.tab_id, "ref": control.ref}
        value = {"enum": list(dict.fromkeys(self._plan.options_left(control) or control.options))}
        name = self._names[control.ref]
        return Move(
            "select", name, lambda r: Call("select_option", arguments | {"value": r["value"]}), {"value": value}
        )
