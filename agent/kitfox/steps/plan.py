"""Reads the task beside the page: what it names, what of that is done, and what is left."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from kitfox import wording
from kitfox.situation import Control, Deed, Situation
from kitfox.steps.mentions import Mention, Mentions
from kitfox_core.terms import plain

TICKS = ("checkbox", "radio", "switch")
_SUBMIT_WORDS = re.compile(
    r"^(submit|send|save|ok|go|search|apply|continue|confirm|done|log ?in|sign ?(in|up))\b", re.I
)
_ONWARD = re.compile(r"^\W*(next|more|older|show more|load more|see more)\b|^[>›»→]+$", re.I)
_INSTRUCTING = re.compile(
    r"please|enter|type|fill|write|put|use|using|set|add|search|find|look|click|press|hit|submit|send|save|select|choose"
    r"|tick|check|form|fields?|box|textbox|text|button|page|site|into|out|up|then|when|done|below|above|value|log|sign"
    r"|named|called|about|all|both|each|any|me|your|our|also|again|first|next|last|now",
    re.I,
)
_ENTERING = (
    r"enter|type|fill|write|search|input(?! (text|field|box|widget))|paste|put|log ?in|sign|replace|add|set|look up"
)
_SMALL_FORM = 5  # fields


def is_submit(control: Control) -> bool:
    return control.submits or (control.role in ("button", "clickable") and bool(_SUBMIT_WORDS.match(control.label)))


def is_search_box(control: Control) -> bool:
    return control.role == "textbox" and (control.type == "search" or "search" in control.label.lower())


def is_onward(control: Control) -> bool:
    """Whether it leads to the next page of a list."""
    return control.role != "textbox" and bool(_ONWARD.search(control.label))


def reveals(control: Control) -> bool:
    """Whether it shows more of the same page or list."""
    closed_tab = control.role == "tab" and not {"selected", "expanded"} & set(control.state)
    return closed_tab or "collapsed" in control.state or is_onward(control)


def is_blank(control: Control) -> bool:
    return not control.value and "filled" not in control.state


@dataclass
class Plan:
    situation: Situation
    shown: dict[str, Control]

    @cached_property
    def task(self) -> str:
        return wording.with_secrets_quoted(wording.without_urls(self.situation.task))

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.task)

    @cached_property
    def is_question(self) -> bool:
        return wording.is_question(self.task)

    @cached_property
    def is_typing(self) -> bool:
        """Whether fields are for filling in. In a task that only clicks, they are things to click."""
        return self.is_question or self.mentions.says(_ENTERING) or not self.mentions.says("click|focus|tap")

    @cached_property
    def acts(self) -> list[Deed]:
        """What the model did, and that worked."""
        return [deed for deed in self.situation.deeds if not deed.error and not deed.call.given]

    @cached_property
    def typed(self) -> set[str]:
        given = {"type_into": "text", "upload_file": "path"}
        return {deed.call.arguments[given[deed.call.tool]] for deed in self.acts if deed.call.tool in given}

    def used(self, control: Control) -> bool:
        return any(deed.control and deed.control.ref == control.ref for deed in self.acts)

    @cached_property
    def named(self) -> dict[str, Mention]:
        """The controls that the task names, by ref. Where two claim the same words, the better claim wins."""
        found = {c.ref: (c, mention) for c in self.shown.values() if (mention := self.mentions.find(c.label))}
        for kind, number, mention in self.mentions.ordinals():
            alike = [control for control in self.shown.values() if control.role == kind and not is_submit(control)]
            if 0 < number <= len(alike):
                found[alike[number - 1].ref] = (alike[number - 1], mention)

        def beaten(control: Control, mention: Mention) -> bool:
            return any(
                other.start <= mention.start
                and mention.end <= other.end
                and (other.end - other.start, other.strength) > (mention.end - mention.start, mention.strength)
                and (rival.role == "textbox") == (control.role == "textbox")
                for rival, other in found.values()
            )

        return {ref: mention for ref, (control, mention) in found.items() if not beaten(control, mention)}

    @cached_property
    def fields(self) -> list[Control]:
        """The text fields that can be filled, and have not been."""
        return [
            control
            for control in self.shown.values()
            if (control.role == "textbox" or control.type == "range")
            and not {"readonly", "disabled"} & set(control.state)
            and not self.used(control)
        ]

    @cached_property
    def quotes(self) -> list[str]:
        """What the task quotes that is no control's label or option."""
        controls = [*self.shown.values(), *(deed.control for deed in self.acts if deed.control)]
        labels = {plain(text) or text for control in controls for text in (control.label, *control.options)}
        labels |= {self.task[m.start : m.end] for control in controls if (m := self.mentions.find(control.label))}
        return [quote for quote in self.mentions.quotes if not {plain(quote), quote} & labels]

    @cached_property
    def loose_values(self) -> list[str]:
        """Runs of the task's words that neither instruct, nor stand on the page, nor have been typed."""
        reading = self.situation.readings.get(self.situation.url)
        lines = reading.text.splitlines() if reading else []
        page = " ".join(line for line in lines if wording.overlap(self.task, line) < 0.9)  # pages may repeat the task
        typed, runs = " ".join(self.typed).lower(), [""]
        for token in self.task.split():
            word = token.strip(",.?!;:()")
            is_value = wording.is_telling(word) and not _INSTRUCTING.fullmatch(word) and word.lower() not in typed
            if is_value and not wording.shared_terms(word, page):
                runs[-1] += f" {word}"
            if not runs[-1].endswith(f" {token}"):
                runs.append("")
        return [run.strip() for run in runs if run]

    def _own_quote(self, field: Control) -> str:
        return self.mentions.quote_after(self.named[field.ref]) if field.ref in self.named else ""

    def unclaimed(self, field: Control) -> list[str]:
        """The quotations that could go into a field that has none of its own."""
        others = [other for other in self.fields if other is not field]
        claimed = {text for other in others for text in [self._own_quote(other), *self.secrets_for(other)]}
        typed = {text.lower() for text in self.typed}
        fresh = [quote for quote in self.quotes if quote.lower() not in typed and quote not in claimed]
        same_kind = [d for d in self.acts if d.control and d.call.tool == "type_into" and d.control.type == field.type]
        repeats = field.type == "password" or (bool(self.quotes) and self.mentions.says("both|each|every|twice"))
        return fresh or ([same_kind[-1].call.arguments["text"]] if repeats and same_kind else [])

    def options_left(self, control: Control) -> list[str]:
        """The options of a list that the task names, and that are not chosen."""
        found = {option: m for option in control.options if (m := self.mentions.find(option)) and not m.refused}
        whole = [
            a
            for a, m in found.items()
            if not any(b != a and n.start <= m.start and m.end <= n.end for b, n in found.items())
        ]
        chosen = {
            deed.call.arguments.get("value") for deed in self.acts if deed.control and deed.control.ref == control.ref
        }
        if chosen and "multiple" not in control.state:
            return []
        return [option for option in whole if option not in chosen and option not in control.value.split(", ")]

    def secrets_for(self, field: Control) -> list[str]:
        """The stored secrets that a login field may take, unless the task spells out another value."""
        is_code = field.type == "code" or bool(re.search(r"(?i)code|otp|2fa", field.label))
        kind = "{{totp:" if is_code else "{{secret:" if field.type == "password" else None
        names = [name for name in self.situation.secrets if kind and name.startswith(kind)]
        return [] if self._own_quote(field) else [name for name in names if name in self.task] or names

    def _wants_text(self, field: Control) -> bool:
        if self.secrets_for(field) and is_blank(field) and (self.typed or self.mentions.says("log ?in|sign ?in")):
            return True
        if self._own_quote(field):
            return field.value != self._own_quote(field)
        if is_search_box(field) and len(self.shown) > 2 * _SMALL_FORM:  # a site's own box, beside the task's business
            return self.mentions.says("search|look up") and not self.typed and bool(self.quotes)
        if not is_blank(field):
            only_one = sum(not is_search_box(other) for other in self.fields) == 1
            return bool(self.unclaimed(field)) and (only_one or field.type == "multiline")
        peers = [c for c in self.shown.values() if c.role == "textbox" and c.form == field.form]
        stored = sum(bool(self.secrets_for(peer)) for peer in peers)
        spare = bool(self.unclaimed(field)) and (
            len(peers) - stored <= len(self.quotes) or field.type == "password" or self.mentions.says("both|each|every")
        )
        if not self.mentions.quotes and not self.is_question and 1 < len(peers) <= _SMALL_FORM:
            spare = len(self.loose_values) >= sum(map(is_blank, peers))
        return field.ref in self.named or "required" in field.state or spare

    @cached_property
    def left(self) -> list[Control]:
        """Fields, ticks and lists that the task asks to have set, and that are not yet."""

        def is_left(control: Control) -> bool:
            mention = self.named.get(control.ref)
            if "disabled" in control.state or (mention and mention.refused):
                return False
            if control in self.fields:
                return self.is_typing and self._wants_text(control)
            if control.role in TICKS:
                return (
                    bool(mention)
                    and not self.used(control)
                    and ("checked" in control.state) == bool(mention and mention.undone)
                )
            return bool(self.options_left(control))

        return list(filter(is_left, self.shown.values()))

    @cached_property
    def to_click(self) -> list[Control]:
        """Links and buttons that the task names and that have not been clicked, from the first clause that has any."""
        clicked = [deed.control for deed in self.acts if deed.control and deed.call.tool == "click"]
        done = {
            control.label for control in clicked if not (control.href and is_submit(replace(control, role="button")))
        }
        waiting = [
            control
            for control in self.shown.values()
            if (mention := self.named.get(control.ref))
            and not mention.refused
            and control.role not in ("select", "file", *TICKS)
            and (control.role != "textbox" or not self.is_typing)
            and "disabled" not in control.state
            and (control.label not in done or self.mentions.says("all|each|every"))
            and not self.used(control)
        ]
        first = min((self.named[control.ref].clause for control in waiting), default=0)
        return [control for control in waiting if self.named[control.ref].clause == first]

    @cached_property
    def sought(self) -> list[str]:
        """What the task quotes that is neither in view nor typed: it may be behind a tab, or on a next page."""
        if self.left or not self.mentions.says("click|open|find|select|choose|press"):
            return []
        searched = self.mentions.says("search|results?")
        return [
            quote for quote in self.quotes if searched or quote.lower() not in {text.lower() for text in self.typed}
        ]

    @cached_property
    def is_done(self) -> bool:
        """Whether the task could be finished: something has changed, and no quotation is unused."""
        typed = " ".join(self.typed).lower()
        unused = [quote for quote in self.quotes if quote.lower() not in typed]
        return any(deed.changed for deed in self.acts if deed.call.tool != "read_tab") and not unused

    @cached_property
    def is_complete(self) -> bool:
        """Whether the last thing that the task names has just been done, so that any further move could only harm."""
        last = self.acts[-1] if self.acts else None
        if self.is_question or not last or not last.control or self.unsent or last.call.tool == "select_option":
            return False
        mention, final = self.mentions.find(last.control.label), len(self.mentions.clauses) - 1
        sent = last.call.arguments.get("submit") or (
            last.control.role != "textbox" and is_submit(last.control) and not last.control.href
        )
        if sent:
            return (mention.clause if mention else 0) == final and (bool(self.typed) or not self.left) and self.is_done
        ends_task = mention is not None and len(self.task[mention.end :].split()) <= 2 and mention.clause == final
        return ends_task and last.call.tool == "click" and self.is_done and not (self.left or self.to_click)

    @cached_property
    def was_turned_away(self) -> bool:
        """Whether a password was sent and is asked for again."""
        sent = {deed.control.label for deed in self.acts if deed.control and deed.control.type == "password"}
        return any(field.type == "password" and field.label in sent for field in self.fields)

    def holds_back(self, submit: Control) -> bool:
        """A form is not sent while it is blank, or while what the task asks for before that is not done."""
        if any(control.form == submit.form for control in self.left):
            return True
        mention = self.named.get(submit.ref)
        if mention and mention.strength > 2 and not mention.clause:  # the task is just to press this
            return False
        own = [c for c in self.shown.values() if c.form == submit.form and c.role == "textbox"]
        if (
            self.is_typing
            and own
            and all(map(is_blank, own))
            and (submit.form or not mention or mention.clause or self.mentions.says("for"))
        ):
            return True
        comes_later = bool(mention and mention.clause) and not self.mentions.says("nothing|none")
        is_set = any(self.mentions.find(c.value) for c in self.shown.values() if c.role == "select")
        return (
            comes_later
            and not self.acts
            and not is_set
            and not any(c.ref in self.named for c in self.shown.values() if c.role in TICKS)
        )

    @cached_property
    def unsent(self) -> bool:
        """Something was entered into a form that is still here, with a button to send it."""
        last = next((deed for deed in reversed(self.acts) if deed.control), None)
        if not last or not last.control or last.control.ref not in self.situation.controls:
            return False
        entered = last.control.role in ("textbox", "select", *TICKS) and not last.call.arguments.get("submit")
        return entered and any(is_submit(c) and c.form == last.control.form for c in self.shown.values())
