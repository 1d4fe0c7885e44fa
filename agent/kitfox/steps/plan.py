"""What of a task is done, and what is left to do on this page."""

import re
from dataclasses import replace
from functools import cached_property

from kitfox import wording
from kitfox.situation import Control
from kitfox.steps import dates, forms, outcomes
from kitfox.steps.brief import Brief
from kitfox.steps.kinds import FIELDS, TICKS, enters, is_blank, is_picker, is_search_box, is_submit
from kitfox.steps.mentions import Mention

_WRITING = "comment|note|message|reply|description|saying|that says"
_SORTING = r"sort\w*|order\w*|group\w*|first|by|choose|select"
_CHOOSING = re.compile(r"\b(choose|select|pick|set)\b", re.I)
_INTO = re.compile(r"\W? (to|in|into|on|as) (the |my |our )?\W?")
_SUGGESTING = ("option", "menuitem", "clickable")
_SMALL_FORM = 5  # fields


class Plan(Brief):
    @cached_property
    def confirming(self) -> list[Control]:
        """The yes to a question that a click for the task has brought."""
        last = self.acts[-1] if self.acts else None
        if not (last and last.control) or self.only_looks:
            return []
        if not (self.edit.verb == "delete" or self.mentions.find(last.control.label) or is_submit(last.control)):
            return []
        buttons = outcomes.confirming(last, list(self.shown.values()))
        return [c for c in buttons if c.ref not in self.elsewhere and not ((m := self.named.get(c.ref)) and m.refused)]

    @cached_property
    def fields(self) -> list[Control]:
        """The text fields that can be filled, and have not been."""
        return [
            control
            for control in self.shown.values()
            if (control.role == "textbox" or control.type == "range")
            and not {"readonly", "disabled"} & set(control.state)
            and not self.used(control)
            and not (is_picker(control, self.shown.values()) and not self.mentions.says("search|filter|find|look"))
        ]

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
        own = [c for c in rows if any(map(self.edit.stands_in, c.context))]
        of_kind = [c for c in rows if c.href and self.edit.is_kind(c.context[0])]
        named = own or of_kind or named
        labels = {control.label for control in named}
        return {control.ref for control in rows if control.label in labels} - {control.ref for control in named}

    def own_text(self, field: Control) -> str:
        """The text that the task gives for just this field."""
        if field is self.record.field:
            return self.edit.value
        if not (mention := self.named.get(field.ref)):
            return ""
        if field.type == "text" and (item := self.mentions.added_before(mention)):
            items = [part.strip() for part in field.value.split(",") if part.strip()]
            return field.value if item in items else ", ".join([*items, item])
        is_plain = field.type in ("text", "email", "tel", "url") and not self.is_question
        quote = self.mentions.quote_after(mention) or (self.mentions.stated_after(mention) if is_plain else "")
        return "" if quote == self.edit.subject else quote

    def unclaimed(self, field: Control) -> list[str]:
        """The quotations that could go into a field that has none of its own."""
        others = [other for other in self.fields if other is not field]
        claimed = {text for other in others for text in [self.own_text(other), *self.secrets_for(other)]}
        typed = {text.lower() for text in self.typed}
        fresh = [quote for quote in self.quotes if quote.lower() not in typed and quote not in claimed]
        if field.type in ("date", "time", "number", "range"):
            fresh = [quote for quote in fresh if re.search(r"\d", quote)]
        same_kind = [d for d in self.acts if d.control and d.call.tool == "type_into" and d.control.type == field.type]
        repeats = field.type == "password" or (bool(self.quotes) and self.mentions.says("both|each|every|twice"))
        return fresh or ([same_kind[-1].call.arguments["text"]] if repeats and same_kind else [])

    def _is_for_a_text_field(self, value: Mention) -> bool:
        """Whether the task goes on to say where the value belongs, as in "add Ana to the watchers"."""
        fields = [control for control in self.situation.controls.values() if control.role == "textbox"]
        places = [place for field in fields if (place := self.mentions.find(field.label))]
        return any(_INTO.fullmatch(self.task[value.end : place.start]) for place in places)

    def options_left(self, control: Control) -> list[str]:
        """The options of a list that the task names, and that are not chosen."""
        if re.search("(?i)sort|group on|group by", control.label) and not self.mentions.says(_SORTING):
            return []
        found = {option: m for option in control.options if (m := self.mentions.find(option)) and not m.refused}
        if control.ref not in self.named:
            found = {option: m for option, m in found.items() if not self._is_for_a_text_field(m)}
            if self.edit.verb == "delete" and control.method == "post" and forms.stored(self, control):
                return []  # the name of what is to go is no value for an editor's list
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
        return [] if self.own_text(field) else [name for name in names if name in self.task] or names

    @cached_property
    def _has_post_form(self) -> bool:
        return not self.is_question and any(field.method == "post" for field in self.fields)

    def _is_aside(self, field: Control) -> bool:
        """Whether it is alone in one form of several, which the task has nothing to do with so far."""
        has_rival = any(
            other.method == "post" and other.form != field.form for other in self.situation.controls.values()
        )
        own = [control for control in self.shown.values() if control.form == field.form]
        is_lone = sum(control.role == "textbox" for control in own) == 1
        return has_rival and is_lone and not any(c.ref in self.named or self.used(c) for c in own)

    def _wants_text(self, field: Control) -> bool:
        if self.secrets_for(field) and is_blank(field) and (self.typed or self.mentions.says("log ?in|sign ?in")):
            return True
        if self.own_text(field):
            return field.value != self.own_text(field)
        if is_search_box(field) and (self.edit.verb or len(self.shown) > 2 * _SMALL_FORM):  # beside the business
            return self.mentions.says("search|look up") and not self.typed and bool(self.quotes)
        if field.method == "get" and self._has_post_form and field.ref not in self.named:  # a box for going somewhere
            return False
        if self.edit.verb == "delete" or (self.edit.verb == "change" and self.record.field):
            return False
        if not is_blank(field):
            only_one = sum(not is_search_box(other) for other in self.fields) == 1
            return bool(self.unclaimed(field)) and (only_one or field.type == "multiline")
        peers = [c for c in self.shown.values() if c.role == "textbox" and c.form == field.form]
        peers = [c for c in peers if not is_picker(c, peers)]
        stored = sum(bool(self.secrets_for(peer)) for peer in peers)
        spare = bool(self.unclaimed(field)) and (
            len(peers) - stored <= len(self.quotes) or field.type == "password" or self.mentions.says("both|each|every")
        )
        if field.type == "multiline" and self.unclaimed(field) and self.mentions.says(_WRITING):
            return sum(peer.type == "multiline" for peer in peers) == 1 or field.ref in self.named or spare
        if not self.mentions.quotes and not self.is_question and 1 < len(peers) <= _SMALL_FORM:
            spare = len(self.loose_values) >= sum(map(is_blank, peers)) and not forms.stored(self, field)
        return field.ref in self.named or ("required" in field.state and not self._is_aside(field)) or spare

    @cached_property
    def left(self) -> list[Control]:
        """Fields, ticks and lists that the task asks to have set, and that are not yet."""

        def is_left(control: Control) -> bool:
            mention = self.named.get(control.ref)
            if "disabled" in control.state or (mention and mention.refused) or forms.is_strange(self, control):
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

        is_early = self.record.is_elsewhere or self.record.awaits_form
        return [] if is_early else list(filter(is_left, self.shown.values()))

    def _is_passed(self, mention: Mention) -> bool:
        """Whether a link could only lead to the record's form, which has been reached."""
        entered = any(map(enters, self.entries))
        is_reached = self.record.is_open and mention.start != self.edit.span[0]
        return mention.clause <= self.mentions.clause_at(self.edit.span[0]) and (entered or is_reached)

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
            and not (self.edit.verb and control.href and self._is_passed(mention))
            and not self.record.is_detour(control)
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
                entered = control.role in FIELDS and not deed.call.arguments.get("submit")
                can_be_sent = any(is_submit(c) and c.form == control.form for c in self.shown.values())
                return control if entered and can_be_sent else None
            if is_submit(control) or not (control.role in _SUGGESTING or control.label.isdecimal()):
                break  # only a suggestion or a day is gone because it has filled a field
        return None
