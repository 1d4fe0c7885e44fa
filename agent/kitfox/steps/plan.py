"""Reads the task beside the page: what it names, what of that is done, and what is left."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from kitfox import wording
from kitfox.situation import Control, Deed, Situation
from kitfox.steps import dates
from kitfox.steps.kinds import TICKS, is_blank, is_search_box, is_submit
from kitfox.steps.mentions import Mention, Mentions
from kitfox_core.terms import plain

_INSTRUCTING = re.compile(
    r"please|enter|type|fill|write|put|use|using|set|add|search|find|look|click|press|hit|submit|send|save|select|choose"
    r"|tick|check|form|fields?|box|textbox|text|button|page|site|into|out|up|then|when|done|below|above|value|log|sign"
    r"|named|called|about|all|both|each|any|me|your|our|also|again|first|next|last|now",
    re.I,
)
_ENTERING = (
    r"enter|type|fill|write|search|input(?! (text|field|box|widget))|paste|put|log ?in|sign|replace|add|set|look up"
)
_CHOOSING = re.compile(r"\b(choose|select|pick|set)\b", re.I)
_SUGGESTING = ("option", "menuitem", "clickable")
_SMALL_FORM = 5  # fields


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

    def _without_task(self, text: str) -> str:
        """Pages may repeat the task, and then seem to hold all that it names."""
        opening = " ".join(self.situation.task.split())[:40]
        return "\n".join(line for line in text.splitlines() if opening not in line)

    @cached_property
    def seen(self) -> str:
        """All that has been shown of this page, the latest last."""
        reading = self.situation.readings.get(self.situation.url)
        return self._without_task(reading.text) if reading else ""

    @cached_property
    def unseen_names(self) -> list[str]:
        """Names in the task that no page has shown and that have not been typed."""
        pages = [f"{url} {it.title}\n{self._without_task(it.text)}" for url, it in self.situation.readings.items()]
        options = [option for control in self.shown.values() for option in control.options]
        known = " ".join([*pages, *self.typed, *options]).casefold()
        names = [name for name in self.mentions.names if not _INSTRUCTING.fullmatch(name)]
        return [name for name in names if name.casefold() not in known and not wording.shared_terms(name, known)]

    @cached_property
    def loose_values(self) -> list[str]:
        """Runs of the task's words that neither instruct, nor stand on the page, nor have been typed."""
        page = self.seen
        typed, runs = " ".join(self.typed).lower(), [""]
        for token in self.task.split():
            word = token.strip(",.?!;:()")
            is_value = wording.is_telling(word) and not _INSTRUCTING.fullmatch(word) and word.lower() not in typed
            if is_value and not wording.shared_terms(word, page):
                runs[-1] += f" {word}"
            if not runs[-1].endswith(f" {token}"):
                runs.append("")
        return [run.strip() for run in runs if run]

    @cached_property
    def date_fields(self) -> list[Control]:
        """Blank fields that take a date from a calendar only, as many as the task has dates for."""
        pickers = [c for c in self.shown.values() if c.role == "textbox" and "readonly" in c.state]
        return [] if self.is_question else list(filter(is_blank, pickers[: len(dates.dates_in(self.task))]))

    @cached_property
    def calendar_step(self) -> Control | None:
        """What to click next in an open calendar."""
        picked = sum(bool(deed.control and deed.control.label.isdecimal()) for deed in self.acts)
        wanted = dates.dates_in(self.task)[picked:]
        if self.is_question or not wanted or any(dates.dates_in(text) for text in self.typed):
            return None
        return dates.towards(wanted[0][0], list(self.shown.values()), self.seen)

    @cached_property
    def suggestions(self) -> list[Control]:
        """Completions of what was just typed that hold more of the task than that text does."""
        last = self.acts[-1].call if self.acts else None
        if not last or last.tool != "type_into" or last.arguments.get("submit"):
            return []
        text = str(last.arguments["text"]).casefold()
        rest = [quote.casefold() for quote in self.quotes if quote not in self.typed]

        def worth(label: str) -> float:
            return wording.overlap(self.task, label) + sum(quote in label.casefold() for quote in rest)

        offered = [c for c in self.shown.values() if c.role in _SUGGESTING and c.label.casefold().startswith(text)]
        best = max((worth(control.label) for control in offered), default=0)
        return [control for control in offered if worth(control.label) == best > worth(text)]

    @cached_property
    def elsewhere(self) -> set[str]:
        """The refs of controls that each row of a list repeats, in the rows that the task does not name."""
        done = [deed.control for deed in self.acts if deed.control]  # their rows may be gone by now
        rows = [control for control in [*self.shown.values(), *done] if control.context]
        mentions = {text: self.mentions.find(text) for c in rows for text in c.context if self._without_task(text)}
        named = [c for c in rows if any((found := mentions.get(text)) and not found.refused for text in c.context)]
        labels = {control.label for control in named}
        return {control.ref for control in rows if control.label in labels} - {control.ref for control in named}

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
            if control in self.date_fields:
                return True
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
        done = [c.label for c in clicked if not (c.href and is_submit(replace(c, role="button")))]
        waiting = [
            control
            for control in self.shown.values()
            if (mention := self.named.get(control.ref))
            and not mention.refused
            and control.role not in ("select", "file", *TICKS)
            and (control.role != "textbox" or not self.is_typing)
            and "disabled" not in control.state
            and done.count(control.label) < self.mentions.how_many
            and not self.used(control)
            and control.ref not in self.elsewhere
        ]
        # Beside a quoted label, other labels in the clause only say where it is.
        ranks = {c.ref: (self.named[c.ref].clause, self.named[c.ref].strength <= 2) for c in waiting}
        return [control for control in waiting if ranks[control.ref] == min(ranks.values())]

    @cached_property
    def sought(self) -> list[str]:
        """What the task quotes that is neither in view nor typed: it may be behind a tab, or on a next page."""
        if self.left or not self.mentions.says("click|open|find|select|choose|press"):
            return []
        searched, typed = self.mentions.says("search|results?"), {text.lower() for text in self.typed}
        is_hunt = not self.is_question and self.mentions.says("find|locate")
        names = [name for name in self.mentions.names[:1] if is_hunt and name in self.unseen_names]
        return [*(quote for quote in self.quotes if searched or quote.lower() not in typed), *names]

    def is_early(self, control: Control) -> bool:
        """Whether the task asks for a choice before it names this control, and nothing has been done yet."""
        mention = self.named.get(control.ref)
        if not mention or self.acts or self.is_question or control in self.left or self.mentions.says("nothing|none"):
            return False
        is_set = any(
            self.mentions.find(c.value) if c.role == "select" else c.role in TICKS and c.ref in self.named
            for c in self.shown.values()
        )
        before = " ".join(self.mentions.clauses[: mention.clause])
        return bool(before) and not is_set and (is_submit(control) or bool(_CHOOSING.search(before)))

    def holds_back(self, submit: Control) -> bool:
        """A form is not sent while it is blank, or while what the task asks for before that is not done."""
        if any(control.form == submit.form for control in self.left):
            return True
        mention = self.named.get(submit.ref)
        if mention and mention.strength > 2 and not mention.clause:  # the task is just to press this
            return False
        own = [c for c in self.shown.values() if c.form == submit.form and c.role == "textbox"]
        is_needed = submit.form or not mention or mention.clause or self.mentions.says("for")
        return bool(self.is_typing and own and all(map(is_blank, own)) and is_needed)

    @cached_property
    def unsent(self) -> Control | None:
        """The field last set, if its form is still here with a button to send it."""
        for deed in reversed(self.acts):
            if not (control := deed.control):
                continue
            if control.ref in self.situation.controls:
                entered = control.role in ("textbox", "select", *TICKS) and not deed.call.arguments.get("submit")
                can_be_sent = any(is_submit(c) and c.form == control.form for c in self.shown.values())
                return control if entered and can_be_sent else None
            if is_submit(control) or not (control.role in _SUGGESTING or control.label.isdecimal()):
                break  # only a suggestion or a day is gone because it has filled a field
        return None
