"""Reads the task beside the page: what kind of task it is, and which controls and values it names."""

import re
from dataclasses import dataclass
from functools import cached_property

from kitfox import wording
from kitfox.situation import Control, Deed, Situation
from kitfox.steps import edits
from kitfox.steps.kinds import is_search_box, is_submit
from kitfox.steps.mentions import Mention, Mentions
from kitfox.steps.record import Record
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
_CHANGING = (
    r"(?:^|(?<=[.,;:?] )|(?:and|then|please|you) )(?:enter|type|fill|write|submit|send|save|select|choose"
    r"|tick|check|set|add|create|change|edit|update|delete|remove|book|buy|order|post|reply|click|press|use"
    r"|log ?in|sign)"
)


@dataclass
class Brief:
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
    def edit(self) -> edits.Edit:
        return edits.read(self.task)

    @cached_property
    def business(self) -> str:
        """The task without the words that fit any page: "set" would lead to "Settings"."""
        return wording.without_errand(re.sub(r"(?i)\b(set up|set|change)\b(?= (an?|the|my|it)\b)", "", self.task))

    @cached_property
    def record(self) -> Record:
        return Record(self.edit, self.mentions, self.situation, list(self.shown.values()), self.seen)

    @cached_property
    def only_looks(self) -> bool:
        """Whether the task is a question and no more, so that nothing may be changed for it."""
        return self.is_question and not self.mentions.says(_CHANGING)

    @cached_property
    def is_typing(self) -> bool:
        """Whether fields are for filling in. In a task that only clicks, they are things to click."""
        return self.is_question or self.mentions.says(_ENTERING) or not self.mentions.says("click|focus|tap")

    @cached_property
    def acts(self) -> list[Deed]:
        """What the model did, and that worked."""
        return [deed for deed in self.situation.deeds if not deed.error and not deed.call.given]

    @cached_property
    def entries(self) -> list[Deed]:
        """What was done to controls, searches aside."""
        return [deed for deed in self.acts if deed.control and not is_search_box(deed.control)]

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
        verb = Mention(*self.edit.span, 1, self.mentions.clause_at(self.edit.span[0]), refused=False, undone=False)
        found |= {control.ref: (control, verb) for control in self.record.starters if control.ref not in found}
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
    def quotes(self) -> list[str]:
        """What the task quotes that is no control's label or option."""
        controls = [*self.shown.values(), *(deed.control for deed in self.acts if deed.control)]
        labels = {plain(text) or text for control in controls for text in (control.label, *control.options)}
        labels |= {self.task[m.start : m.end] for control in controls if (m := self.mentions.find(control.label))}
        labels.add(self.edit.subject)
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
        start, end = self.edit.span
        order = re.sub(r"^ (an?|another)( new)? ", " a ", self.task[end:]) if end else self.task
        for token in f"{self.task[:start]}{order}".split():
            word = token.strip(",.?!;:()")
            is_value = wording.is_telling(word) and not _INSTRUCTING.fullmatch(word) and word.lower() not in typed
            if is_value and not wording.shared_terms(word, page):
                runs[-1] += f" {word}"
            if not runs[-1].endswith(f" {token}"):
                runs.append("")
        return [run.strip() for run in runs if run]
