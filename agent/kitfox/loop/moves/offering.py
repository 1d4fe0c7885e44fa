"""Puts together what the model is shown for its next move: the view, and the suggestions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from kitfox.loop import lexical, progress
from kitfox.loop.context import Context
from kitfox.loop.moves import endings, for_each, long_text, ways
from kitfox.loop.moves.locating import by_ref
from kitfox.loop.observe import suggesting, views
from kitfox.loop.observe.surveying import Survey
from kitfox.loop.page import REF, Page
from kitfox.loop.passages import Library
from kitfox.loop.proof import runs
from kitfox.loop.trace import FOR_EACH, Move, Trace
from kitfox_core.terms import plain


@dataclass(frozen=True)
class Budget:
    """A model's size changes this, and nothing else."""

    view: int  # tokens
    suggestions: int = 8
    odds: float = math.inf  # a move that is so many times less likely than the best one waits for `more`

    @classmethod
    def small(cls, view: int) -> "Budget":
        """Each further suggestion is one more for a small model to take by mistake."""
        return cls(view // 6, 6, 4)


@dataclass(frozen=True)
class Offer:
    view: str
    suggested: list[Move]
    others: list[Move]  # that can be named as well: those that need no control, and each ref that was shown
    ranked: list[Move]  # every move on a control, the best first


def _sought(trace: Trace) -> tuple[str, int]:
    """The words that the model is looking for, and how often in a row it has asked for more with them."""
    asked = []
    for step in reversed(trace.steps):
        if step.move.kind != "more":
            break
        asked.append(str(step.value or "").strip())
    return (asked[0], asked.count(asked[0]) - bool(asked[0])) if asked else ("", 0)


def _sorts(move: Move) -> bool:
    """A column's name shares the task's words without being a way to its record."""
    return move.kind == "click" and move.is_in_header


def _senders(trace: Trace, moves: Iterable[Move]) -> list[Move]:
    """The buttons that would send the edits which wait."""
    forms = {edit.field.control.form for edit in trace.unsent if edit.field.control}
    return [it for it in moves if not it.place and it.control and it.control.submits and it.control.form in forms]


def _first_row(trace: Trace, moves: Iterable[Move]) -> Move | None:
    """A step for all records of a sort begins on one of them: the best move on this page's rows that have its words."""
    if any(step.move.row or step.effect.has_acted for step in trace.made):
        return None
    if not (trace.plan and trace.plan[0].is_each):
        return None
    thing = f"{trace.plan[0].thing} {lexical.without(trace.task, trace.queries[-1])}"
    for move in moves:
        is_here = not (move.place or _sorts(move))
        if move.row and move.page and is_here and lexical.held(lexical.without(thing, move.page.title), move.row.text):
            return move
    return None


class Offerer:
    def __init__(self, context: Context, survey: Survey, budget: Budget) -> None:
        self._context, self._survey, self.budget = context, survey, budget
        self._seen: Page | None = None

    async def _view(self, page: Page, words: str) -> str:
        context, trace = self._context, self._context.trace
        last = trace.steps[-1] if len(trace.steps) > trace.folded else None
        seen, self._seen = self._seen if last and last.move.kind != "more" else None, page
        if last and last.effect.read:
            return last.effect.read
        queries = [words] if words else [trace.subject] if trace.kinds == {"change"} else trace.queries
        earlier = " ".join(step.shown for step in trace.steps[trace.folded :])
        known = earlier if last and last.move.kind == "more" and not words else ""
        view = await views.view(context.ranker, page, seen, queries, self.budget.view, known)
        if "change" in trace.kinds and "answer" not in trace.kinds and not (words and context.stepper.attachments):
            return view
        shown = set(plain(REF.sub("", f"{view} {earlier}")).split())
        best = Library.within(await context.library.ranked(context.ranker, queries), min(self.budget.view, 300))
        return "\n".join([view, *(it.whole for it in best if not shown.issuperset(plain(it.text).split()))])

    def _ending(self, vain: set[tuple[str, ...]]) -> list[Move]:
        """The ways to end that the plan and the evidence so far speak for."""
        context, trace = self._context, self._context.trace
        last = trace.steps[-1] if trace.steps else None
        is_proven = endings.could_finish(context)
        moves = [ways.FINISH] if is_proven and not (ways.FINISH.key in vain or endings.unanswered(trace)) else []
        moves += [others] if (others := for_each.suggestion(context)) else []
        moves += [ways.asking(last.effect.question)] if last and last.effect.question else []
        moves += ways.for_file(context)
        if ("change" in trace.kinds and not is_proven) or endings.is_in_form(context):
            return moves
        is_early = bool(endings.unseen(context))
        is_unlikely = is_early or (ways.ANSWER.key in vain and math.isfinite(self.budget.odds))
        moves += [ways.ANSWER] if (not trace.kinds or "answer" in trace.kinds) and not is_unlikely else []
        if context.page and not (last and last.move.kind in ("collect", "summarize")):
            moves += [ways.COLLECT] if "collect" in trace.kinds or context.schema is not None else []
            moves += [ways.SUMMARIZE] if "summarize" in trace.kinds and not is_early else []
        return moves

    async def _suggest(
        self, page: Page, ending: list[Move], vain: set[tuple[str, ...]]
    ) -> tuple[list[Move], list[Move]]:
        """The suggestions, and all moves on a control. One that was just made in vain goes to the end."""
        context, trace = self._context, self._context.trace
        words, turns = _sought(trace)
        focus = replace(trace, task=words, plan=()) if words else trace
        ranked, finishing = await suggesting.ranked(context.ranker, focus, page, await self._survey.places(page))
        fresh = {move: score for move, score in ranked.items() if move.key not in vain}
        if trace.steps and (values := runs.planned_instead(trace, last := trace.steps[-1])):
            fresh = {replace(it, values=values): ranked[it] for it in ranked if it.key == last.move.key} | fresh
        if row := _first_row(trace, fresh):
            fresh = {row: max(fresh.values())} | {it: fresh[it] for it in fresh if not it.place and it is not row}
        top = max((score for move, score in fresh.items() if not _sorts(move)), default=0)
        least = max(top, finishing if ways.FINISH in ending else top) - math.log(self.budget.odds)
        if math.isfinite(self.budget.odds) and any(it.kind in ("ask", FOR_EACH) for it in ending):
            return [], [*ranked]  # a small model would go on guessing
        with_form = not (trace.unsent or any(key[0] == "form" for key in vain))
        spent = vain - {move.key for move in fresh}
        last_of_all = {move: -math.inf for move in ranked if move.key in spent}
        best = suggesting.best(fresh | last_of_all, self.budget.suggestions, least, turns, with_form)
        keys = [it for it in fresh if it.kind == "enter" and it not in best]  # they have no ref to be named by
        files = tuple(it.name for it in context.stepper.attachments.values())
        is_unused = files and not any(step.effect.edits for step in trace.made)
        uploads = [it for it in fresh if it.kind == "upload" and not it.place] if is_unused else []
        best = [*(it for it in uploads[:1] if it not in best), *sorted(best, key=_sorts)]
        best += [it for it in _senders(trace, fresh)[:1] if not any(other.key == it.key for other in best)]
        best = [
            replace(it, values=files) if it.kind == "upload" else it for move in best for it in long_text.ways(move)
        ]
        return [*best, *(it for it in keys if trace.unsent or (it.control and it.control.type == "search"))], [*ranked]

    async def offer(self) -> Offer:
        context, trace, page = self._context, self._context.trace, self._context.page
        if box := context.stepper.state.dialog:
            view = f'The page waits on a {box["type"]} box: "{box["message"]}"'
            return Offer(view, ways.in_box(context), [ways.GIVE_UP], [])
        vain = progress.in_vain(trace)
        others = [it for it in ways.always(context) if it not in (ways.FINISH, ways.RESEARCH) or it.key not in vain]
        if page:
            context.library.add(page)
        ending, last = self._ending(vain), await ways.elsewhere(context)
        is_question = "answer" in trace.kinds and not (page and "change" in trace.kinds)
        if is_question and not any(it.move.kind == "research" for it in trace.steps):
            last.append(ways.RESEARCH)
        if not page:
            view = trace.steps[-1].effect.read if trace.steps else ""
            is_spent = context.stepper.state.results and progress.repeats(trace) > 1
            last = [it for it in last if not (it is ways.SEARCH and is_spent)]
            return Offer(view or "No page is open.", [*ending, *last], others, [])
        (best, ranked), view = await self._suggest(page, ending, vain), await self._view(page, _sought(trace)[0])
        told = [step.effect.told for step in trace.steps[-1:] if step.effect.objection]
        refs = REF.findall(" ".join([*(step.shown for step in trace.steps[trace.folded :]), *told, view]))
        others += filter(None, (by_ref(context, ref) for ref in dict.fromkeys(refs)))
        return Offer(view, [*ending, *best, *last], others, ranked)
