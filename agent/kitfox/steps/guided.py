"""Asks any model for its next move as a choice among those that are possible now."""

import json
import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace

from kitfox import wording
from kitfox.events import Draft, Event
from kitfox.records import Answer, Call, Correction, Record, Result, Task
from kitfox.situation import Situation
from kitfox.steps import answering
from kitfox.steps.base import Decision, Stepper, fence, today
from kitfox.steps.examples import EXAMPLES, RULES
from kitfox.steps.menu import Menu
from kitfox.steps.moves import Moves, best_results
from kitfox.steps.plan import Plan
from kitfox.steps.repair import json_objects
from kitfox.steps.screen import Screen
from kitfox.toolbox import Output, Toolbox
from kitfox_core import tokens
from kitfox_core.model import BadReply, Completion, Message, Model, ModelError, Request

_REPLY_TOKENS, _THOUGHT_TOKENS = 400, 60
_TRIES = 3
_HEAD_TOKENS, _MATCH_TOKENS, _PAGE_TOKENS = 130, 220, 700
_NO_MATCH = "Nothing on the page matches."


def _answer_so_far(reply: str) -> str:
    match = re.match(r'\s*\{\s*"answer"\s*:\s*"((?:[^"\\]|\\u[0-9a-fA-F]{4}|\\[^u])*)', reply)
    with suppress(ValueError):
        return str(json.loads(f'"{match[1]}"', strict=False)) if match else ""
    return ""


def _first_lines(text: str, budget: int) -> str:
    return text[: tokens.fit(text, budget)].rstrip()


class Guided(Stepper):
    def __init__(self, model: Model, toolbox: Toolbox, situation: Situation, own_views: bool = True) -> None:
        """Without `own_views` it steps in for another stepper, whose results still hold refs."""
        super().__init__(model, toolbox, situation)
        self._screen, self._own_views = Screen(situation), own_views
        self._start = [Message("system", RULES.format(today=today())), *EXAMPLES]
        self._tried: set[str] = set()  # passages that gave no answer
        self._whole = ""  # the last output, uncut

    async def warm_up(self) -> None:
        await self.model.enforces_schemas()
        await self.model.complete(Request([*self._start, Message("user", "Task:")], max_tokens=1))

    def render(self, records: Sequence[Record]) -> list[Message]:
        messages = list(self._start)
        for record in records:
            match record:
                case Task():
                    earlier = f"{fence(record.earlier)}\n" if record.earlier else ""
                    messages.append(Message("user", f"{record.notes}\n{earlier}Task: {record.text}".lstrip()))
                case Call(given=True):
                    if messages[-1].content.startswith("Task: ") and len(messages) > len(self._start):
                        del messages[-1]  # the page comes first, and its result repeats the task
                case Call():
                    messages.append(Message("assistant", record.said or json.dumps({"did": record.label})))
                case Result():
                    seen = record.seen if self._own_views else self._screen.show(record.seen)
                    messages.append(Message("user", f"{fence(seen)}\n{record.advice}".rstrip()))
                case Correction():
                    messages += [Message("assistant", record.said), Message("user", record.text)]
                case Answer():
                    messages.append(Message("assistant", record.said or json.dumps({"answer": record.text})))
        return messages

    async def present(self, call: Call, output: Output) -> str:
        now, meta = self.situation, output.meta
        data = f"```json\n{json.dumps(meta['data'], indent=1, ensure_ascii=False)}\n```" if "data" in meta else ""
        self._whole = f"{data}\n{json.loads(output.text).get('note', '')}".strip() if data else output.text
        if meta.get("results"):
            listed = [
                f"[{name}] {hit['snippet']}".strip() for name, hit in best_results(meta["results"], now.task).items()
            ]
            return "\n".join([*re.findall(r"^Answer: .*", output.text, re.M), *listed])
        if opened := meta.get("opened"):
            opener = now.tab_id
            output = await self._look(tab_id=opened[-1])
            now.entered_popup(opener, output)
            meta = output.meta | {"navigated": True}
        elif call.tool == "read_tab" and call.arguments.keys() == {"tab_id"} and not call.given:  # back from a popup
            meta = meta | {"navigated": True}
        if "tab_id" not in meta:
            return _first_lines(output.text, _PAGE_TOKENS)
        if meta.get("navigated"):
            self._screen.clear()
        text = output.text.replace(f" | {now.url}", "").replace(f"\n{now.url}\n", "\n")
        is_question = wording.is_question(now.task)
        is_long = meta.get("next_offset") or (is_question and tokens.count(text) > _HEAD_TOKENS + _MATCH_TOKENS)
        if not (meta.get("navigated") and is_long):
            return self._screen.show(_first_lines(text, 300) if call.arguments.get("query") else text) or "Done."
        # A long page is shown as its start, then the parts that match the task.
        head = self._screen.show(_first_lines(text, _HEAD_TOKENS if is_question else _PAGE_TOKENS - _MATCH_TOKENS))
        found = await self._look(tab_id=now.tab_id, query=wording.without_errand(now.task))
        if is_question and _NO_MATCH in found.text:  # then the way on is among the page's own links
            return f"{self._screen.show(_first_lines(text, _HEAD_TOKENS + _MATCH_TOKENS))}\n…"
        matches = self._screen.show(_first_lines(found.text.partition("\n")[2], _MATCH_TOKENS))
        lines = [line for line in matches.splitlines() if line == "…" or line not in head]
        return "\n".join([head, "…", *lines, *([] if is_question else await self._buttons_for_verb())])

    async def _buttons_for_verb(self) -> list[str]:
        """The line with "Archive" for a task that says so: the record's own words outrank it among the matches."""
        verb = wording.change_verb(self.situation.task).lower()
        if not verb or any(control.label.lower().startswith(verb) for control in self._screen.shown().values()):
            return []
        found = await self._look(tab_id=self.situation.tab_id, query=verb)
        lines = [line for line in found.text.splitlines() if re.search(rf"(?i)\[e\d+\] {verb}\b", line)]
        return [self._screen.show(_first_lines(line, _HEAD_TOKENS)) for line in lines[:1]]

    async def _look(self, **arguments: str) -> Output:
        call = Call("read_tab", dict(arguments))
        output = await self.toolbox.call(call.tool, call.arguments)
        self.situation.observe(call, output)
        return output

    def advice(self) -> str:
        return f"Task: {self.situation.task}"

    async def decide(self, records: Sequence[Record], last: bool) -> AsyncGenerator[Event | Decision]:
        self.render(records)  # names the controls that another stepper has shown
        plan = Plan(self.situation, self._screen.shown())
        moves = Moves(plan, self.toolbox.others, "upload_file" in self.toolbox.tools)
        offered = list(moves.ending(last=True)) if last else moves.all()
        if digest := self._digest():
            yield Decision(Answer(digest))
            return
        # Left to choose, a small model clicks on past an answer, or makes one up. So once anything has been read, it
        # is asked for the answer just where one seems to stand, and for a move everywhere else.
        answers = [move for move in offered if move.verb == "answer"]
        is_checked = bool(self.situation.deeds or self.situation.readings) and plan.is_question
        rounds = [([move for move in offered if not (is_checked and move in answers)] or [moves.giving_up()], "")]
        if is_checked and answers and (passage := answering.passage(self.situation)) and passage not in self._tried:
            self._tried.add(passage)
            rounds.insert(0, (answers, f"{fence(passage)}\nAnswer in a full sentence: {wording.topic(plan.task)}"))
        elif last and not is_checked and offered:
            rounds[0][0].append(moves.giving_up())
        for choices, hint in rounds:
            async with aclosing(self._choose(records, Menu(choices), hint)) as stream:
                async for item in stream:
                    if isinstance(item, Call | Answer):
                        made = item
                    else:
                        yield item
            if isinstance(made, Call):
                yield Decision([made])
                return
            if not hint or answering.is_supported(made.text, passage, self.situation):
                self._tried.clear()
                text = self._screen.unmark(made.text) or self._report(records)
                quote = answering.evidence(text, passage, plan.task) if hint else ""
                yield Decision(replace(made, text=text, quote=quote))
                return
            yield Draft("")

    def _digest(self) -> str:
        """A summary or an extraction is the answer as it stands: a small model would only garble it."""
        deeds = self.situation.deeds
        is_digest = deeds and deeds[-1].call.tool in ("summarize_tab", "extract_tab") and not deeds[-1].error
        return self._whole if is_digest else ""

    async def _choose(self, records: Sequence[Record], menu: Menu, hint: str) -> AsyncGenerator[Event | Call | Answer]:
        if only := menu.only_reply():
            yield replace(menu.moves[0].make(only), said=json.dumps(only, ensure_ascii=False))
            return
        note = "" if await self.model.enforces_schemas() else menu.listing()
        thought: list[Message] = []
        if len(menu.moves) == 1 and (question := menu.moves[0].question):
            # Made to write a value at once, a small model copies the nearest one from the page.
            thought, hint = [Message("user", question)], "Now the move."
            async with aclosing(self.ask(records, Request(list(thought), _THOUGHT_TOKENS), lambda _: "")) as stream:
                async for item in stream:
                    if isinstance(item, Completion):
                        thought.append(Message("assistant", item.text))
                    else:
                        yield item
        for attempt in range(_TRIES):
            extra = [*thought, Message("user", f"{hint}\n{note}".strip())] if hint or note else []
            request = Request(extra, _REPLY_TOKENS, schema=menu.schema(), temperature=0.3 * attempt or None)
            reply = Completion()
            with suppress(BadReply):
                async with aclosing(self.ask(records, request, _answer_so_far)) as stream:
                    async for item in stream:
                        if isinstance(item, Completion):
                            reply = item
                        else:
                            yield item
            written = next((value for value, _ in json_objects(f"{reply.text}\n{reply.thinking}")), {})
            if not written and (cut := _answer_so_far(reply.text)):
                written = {"answer": cut + "…"}
            choice = menu.choose(written)
            if not isinstance(choice, str):
                move, written = choice
                if move.question and not thought:
                    async with aclosing(self._choose(records, Menu([move]), "")) as again:
                        async for made in again:
                            yield made
                    return
                yield replace(move.make(written), said=json.dumps(written, ensure_ascii=False))
                return
            yield Draft("")
            note = f"{choice} {menu.listing()}"
        raise ModelError(f"The model gave no usable move in {_TRIES} tries. Try another model with --model.")

    def _report(self, records: Sequence[Record]) -> str:
        """What was done is told from the record, since a small model would embroider it."""
        start = max(at for at, record in enumerate(records) if isinstance(record, Task))
        pairs = zip(records[start:], records[start + 1 :], strict=False)
        steps = [
            (a, b) for a, b in pairs if isinstance(a, Call) and isinstance(b, Result) and not a.given and not b.error
        ]
        done = ", ".join(call.label for call, _ in steps)
        return (
            f"Steps taken: {done}.\n\nThe page then showed: {tokens.truncate(' '.join(steps[-1][1].seen.split()), 80)}"
        )
