"""The loop: understand the task, then offer, choose and perform until there is proof or nothing left to try."""

from dataclasses import replace

from kitfox.conversation.events import Notice, Plan
from kitfox.conversation.records import Answer, Call
from kitfox.loop import answering, collecting, lexical, offering, proof, reading, ways_out
from kitfox.loop.choosing import Move, Said, choose, forced_move
from kitfox.loop.context import Context
from kitfox.loop.goal import understand
from kitfox.loop.options import Option, distinct
from kitfox.loop.page import Page
from kitfox.loop.passages import Library, Passage
from kitfox.loop.performing import Performer
from kitfox.loop.scouting import Scout
from kitfox.loop.site_map import SiteMap
from kitfox.loop.work import Action, Work
from kitfox_core import sites, tokens
from kitfox_core.model import ModelError
from kitfox_core.terms import language_of

_PAGE_TOKENS, _PASSAGE_TOKENS, _NOTES_TOLD = 220, 300, 6
_MOST_REFUSALS, _MOST_FALSE_CLAIMS, _MOST_REPEATS = 4, 3, 3
_CLEAR_MATCH = 0.85  # with an option this good on the page in use, the site is not scouted first


def _is_bare(passage: Passage, page: Page | None) -> bool:
    """It is only the labels of a form."""
    labels = " ".join(it.label for it in page.controls if not it.href and not it.shown) if page else ""
    return bool(page and len(page.controls) < 10 and set(passage.text.split()) <= set(labels.split()))


class Turn:
    def __init__(self, context: Context, earlier: "Turn | None") -> None:
        self.context, self.work = context, Work()
        self.library: Library = earlier.library if earlier else Library()
        self.performer = Performer(context, self.work)
        self._site: SiteMap | None = None
        self._scouted = self._refusals = self._false_claims = 0
        self._missing = ""  # why the last attempt at a proof failed
        self._claim = ""  # the last answer that had none
        self._shown: list[Passage] = []
        self._spent: set[str] = set()  # passages from which the model has failed to answer
        self._calls: list[str] = []
        self.language = "english"  # of the page
        self._has_pressed = False  # the scout has looked behind buttons too

    async def run(self) -> Answer:
        context, work = self.context, self.work
        await self._begin()
        if answer := await reading.at_once(self):
            return answer
        for _ in range(context.settings.agent.max_steps):
            options = await self._menu()
            page = await self._page_text()
            by_call = self._false_claims < _MOST_FALSE_CLAIMS - 1
            move = forced_move(context, work, options, by_call) or await choose(
                context, options, page, work.notes[-_NOTES_TOLD:], by_call
            )
            context.asker.heed_corrections()
            if move is None and not (self._claim or work.actions):
                raise ModelError(
                    "The model gave no usable reply. Rephrase the task, or try another model with --model."
                )
            if move is None:
                return self._stop()
            if answer := await self._make(move, options):
                return answer
        return self._stop(
            f"The agent stopped at the limit of {context.settings.agent.max_steps} steps (agent.max_steps)."
        )

    async def _begin(self) -> None:
        """Also after a correction, which keeps only the record of what was done."""
        context, work, stepper = self.context, self.work, self.context.stepper
        named = lexical.urls(context.task)
        start = next(
            (url for url in named if not self.library.has(url) and url.rstrip("/") != stepper.state.url.rstrip("/")), ""
        )
        if start and not (stepper.state.tab_id and work.actions) and (not stepper.state.tab_id or context.earlier):
            await stepper.step(Call("open_tab", {"url": start}, given=True))
        work.page = await stepper.look()
        words = " ".join(work.page.content[:80]).split() if work.page else []
        self.language = language_of(words)
        context.goal = await understand(context.asker, context.task, context.earlier, self.language, work.page)
        if context.schema is not None:
            context.goal = replace(context.goal, kind="collect")
        if context.goal.kind and (work.page or context.goal.kind != "answer"):  # research has a plan of its own
            stepper.emit(Plan(context.goal.kind, context.goal.expected))
        await context.ranker.encoder()
        stepper.notify(context.ranker.notice)
        work.leave_record()
        work.rejected.clear()
        work.tried.clear()
        self._scouted = self._refusals = self._false_claims = work.best_score = 0

    async def _map_of(self, page: Page) -> SiteMap:
        if self._site and self._site.origin == sites.origin_of(page.url):
            return self._site
        stepper = self.context.stepper
        login = (await stepper.toolbox.call("login_of", {"tab_id": stepper.state.tab_id})).meta
        return SiteMap.load(page.url, login.get("profile", ""), login.get("has_cookies", True))

    async def scout(self, page: Page, afresh: bool = False, presses: bool = False) -> bool:
        """Returns whether any other place is known."""
        context = self.context
        self._scouted += 1
        has_ways = presses and len(page.controls) > 15 and not page.is_modal
        has_ways |= sum(bool(it.href) or (it.leads and it.region == "navigation") for it in page.controls) > 1
        if not (context.settings.agent.scout_seconds and has_ways and context.goal.kind):
            return False
        self._site = await self._map_of(page)
        only_reads = context.goal.kind != "change"
        if afresh or only_reads:  # a stored map has no text
            self._site = replace(self._site, places=[], followed=set(), was_stored=False)
        scout = Scout(context, self._site, presses)
        await (scout.run(page, most=12, least_worth=0.1) if only_reads else scout.run(page))
        for place in scout.visited[1:] if only_reads else []:
            self.library.add(place.page, place)
        return len(self._site.places) > 1

    async def _offer(self) -> list[Option]:
        context, work = self.context, self.work
        if not work.page or context.stepper.state.dialog:
            return []
        is_known = self._site and self._site.origin == sites.origin_of(work.page.url)
        size = offering.MENU_SIZE - 2 * (context.goal.kind == "answer")
        return await offering.offer(context, work, self._site.places if self._site and is_known else (), size)

    async def _passages(self) -> list[Passage]:
        if self.work.page:
            self.library.add(self.work.page)
        if self.context.goal.kind not in ("answer", ""):
            return []
        return Library.within(await self.library.ranked(self.context.ranker, self.context.queries), _PASSAGE_TOKENS)

    async def _menu(self) -> list[Option]:
        context, work = self.context, self.work
        if work.page and context.goal.kind == "change" and context.settings.agent.scout_seconds:
            self._site = await self._map_of(work.page)
        options, self._shown = await self._offer(), await self._passages()
        whole = [it for it in options if it.kind != "choose" and lexical.overlap(context.goal.thing, it.words) > 0.9]
        best = max((it.score for it in (self._shown if context.goal.kind == "answer" else whole)), default=0)
        is_clear = best >= (_CLEAR_MATCH if context.goal.kind == "change" else 0.6)
        is_clear |= any(it.place for it in whole)  # the stored map has it
        if (
            work.page
            and not (self._scouted or work.actions or is_clear or work.page.is_modal)
            and await self.scout(work.page)
        ):
            options, self._shown = await self._offer(), await self._passages()
        can_answer = any(
            it.seen_from + it.text not in self._spent and not _is_bare(it, work.page) for it in self._shown
        )
        options = await ways_out.around(context, work, options, can_answer)
        distinct(options)
        return options

    async def _page_text(self) -> str:
        """The whole of a small page. Of a large one, what bears on the task."""
        context, work, state = self.context, self.work, self.context.stepper.state
        if state.dialog:
            return f'The page waits on a {state.dialog["type"]} box: "{state.dialog["message"]}"'
        parts, page, is_small = [work.last_reply], work.page, False
        if page and page.is_modal and context.goal.kind:
            dialog = "\n".join(line.text for line in page.lines if line.region == "dialog")
            parts.append(tokens.truncate(dialog, _PAGE_TOKENS // 2))
        elif page:
            is_small = tokens.count(" ".join(line.text for line in page.lines[:200])) < _PAGE_TOKENS
            is_small &= sum(control.region == "navigation" for control in page.controls) < 3
            if is_small or not context.goal.kind:
                view = (await context.stepper.peek("read_tab", tab_id=state.tab_id)).text
                parts.append(view.partition("\n")[2] if context.goal.kind else view)
        if context.goal.kind == "answer":
            parts += [
                it.whole
                for it in self._shown
                if not (is_small and page and (it.url, it.seen_from) == (page.url, page.seen_from))
            ]
        return "\n".join(dict.fromkeys(filter(None, parts)))

    async def _make(self, move: Move, options: list[Option]) -> Answer | None:
        work = self.work
        work.last_reply = ""
        if isinstance(move, Said):
            return await self._claimed(move.text)
        if isinstance(move, list):
            return await self.called(move)
        if move.option.kind == "answer":
            return await self._claimed(str(move.value))
        if move.option.kind == "finish":
            return await self._claimed("")
        if move.option.kind == "none":
            return await self._look_further(options, move.value)
        if move.option.control or move.option.record:
            return await self._after(await self.performer.perform(move.option, move.value))
        return await ways_out.take(self, move)

    async def called(self, calls: list[Call]) -> Answer | None:
        work, state = self.work, self.context.stepper.state
        for call in calls:
            url, action = state.url, await self.performer.call(call)
            if work.last_reply and not state.last_error and call.tool != "read_tab":
                source = (
                    ""
                    if call.tool in ("search", *self.context.stepper.toolbox.others)
                    else call.arguments.get("url", state.url)
                )
                title = state.title if source == state.url else ""
                seen_from = work.page.seen_from if work.page and call.arguments.get("tab_id") == state.tab_id else ""
                self.library.add_text(work.last_reply, source, title, call.tool, seen_from)
            if work.page and work.page.seen_from:  # the next call may open it from another place
                self.library.add(work.page)
            self._calls.append(
                f"{call.tool} {call.arguments} {hash((work.last_reply, *(work.page.content if work.page else ())))}"
            )
            if (repeats := self._calls[-6:].count(self._calls[-1])) >= _MOST_REPEATS:
                return self._stop("The agent stopped as it kept repeating itself.")
            work.notes += ["You are repeating yourself, and the page does not change."] * (repeats > 1)
            if answer := await self._after(action):
                return answer
            if state.last_error or state.url != url:
                break  # the later calls were meant for another page
        return None

    async def _after(self, action: Action | None) -> Answer | None:
        """Try the proof after every write, so that the model cannot go on to the next row."""
        kind, work = self.context.goal.kind, self.work
        if action and kind == "reach" and not action.problem:
            verdict = await proof.prove_arrival(self.context, work)
        elif action and kind == "change" and (button := await proof.ready_to_send(self.context, work)):
            return await self._after(await self.performer.perform(button, None))
        elif action and kind == "change" and action.writes and not action.is_travel:
            verdict = await proof.prove_change(self.context, work, is_claimed=False)
            work.notes += [verdict.missing] * bool(verdict.missing and verdict.missing not in work.notes[-1])
        else:
            return None
        self._missing = verdict.missing
        return self._done(verdict, "") if verdict.proof else None

    def _done(self, verdict: proof.Verdict, said: str) -> Answer:
        assert verdict.proof
        state = self.context.stepper.state
        sources = [{"title": state.title, "url": state.url}] if state.url else []
        return Answer(said or " ".join(verdict.proof["observed"]), "done", sources, proof=verdict.proof)

    async def _claimed(self, text: str) -> Answer | None:
        """The model has given an answer, or says that it has finished."""
        context, work, kind = self.context, self.work, self.context.goal.kind
        missing = "The task is not done yet."
        await self.performer.record_late_writes()
        if kind in ("answer", "") and text:
            await self._passages()
            done = " ".join(action.told for action in work.actions if action.is_submitted or action is work.actions[-1])
            claims = await answering.prove_answer(context, text, self.library.passages(), done)
            is_open = not kind and work.changes and (work.unsent or work.changes[-1].problem)
            if not isinstance(claims, str) and not is_open:
                await answering.show_source(context, claims[0].passages[0])
                return answering.cite(claims)
            missing = claims if isinstance(claims, str) else missing
            self._spent.update(passage.seen_from + passage.text for passage in self._shown)
        if kind in ("collect", "summarize", "") and (answer := await collecting.after_claim(self)):
            return answer
        is_invented = not kind and text and answering.invents(context, text, self.library.passages())
        if kind in ("change", "reach") or (not kind and work.changes and not is_invented):
            verdict = await (
                proof.prove_arrival(context, work) if kind == "reach" else proof.prove_change(context, work, True)
            )
            if verdict.proof:
                return self._done(verdict, "" if answering.invents(context, text, self.library.passages()) else text)
            missing = verdict.missing
        self._missing, self._claim, self._false_claims = missing, text or self._claim, self._false_claims + 1
        work.notes.append(f"Not accepted as done: {missing}")
        if self._false_claims == _MOST_FALSE_CLAIMS - 1 and context.asker.is_native:
            context.stepper.emit(Notice("The model's replies have no proof. Going on in guided steps."))
        return self._stop() if self._false_claims > _MOST_FALSE_CLAIMS else None

    async def _look_further(self, options: list[Option], nearest: object) -> Answer | None:
        """The model wants none of the options. That must lead somewhere, and never to the nearest row."""
        context, work = self.context, self.work
        if nearest and nearest != options[0].name and options[0].score > _CLEAR_MATCH - 0.2 and options[0].control:
            work.rejected.update(option.key for option in options[1:] if option.control or option.record)
            if options[0].key not in work.spared:  # the model's no was to another option
                work.spared.add(options[0].key)
                return None
        opens = next((option for option in options if option.kind == "open"), None)
        search = await ways_out.site_search(context, work, options)
        work.rejected.update(option.key for option in options if option.control or option.record)
        self._spent.update(passage.seen_from + passage.text for passage in self._shown)
        if opens:
            return await self._after(await self.performer.perform(opens, None))
        self._refusals += 1
        await self.performer.record_late_writes()
        if work.written and context.goal.kind == "change":
            return await self._claimed("") or self._stop()
        if search:
            return await self._after(await self.performer.perform(search.option, search.value))
        if work.subject and not work.tried[(key := ("menu", work.subject.label, ""))]:
            work.tried[key] += 1
            return await self._after(await self.performer.open_context_menu(work.subject))
        if work.page and not (work.focus or work.changes or self._has_pressed) and context.goal.kind == "change":
            self._has_pressed = True
            await self.scout(work.page, presses=True)
            return None
        is_spent = not any(option.control or option.record for option in options)
        if self._refusals >= _MOST_REFUSALS or (is_spent and not work.focus):
            return None if self._scouted < 2 and work.page and await self._rescout(work.page) else self._stop()
        if work.page and work.page.is_modal:
            await self.performer.call(Call("press_key", {"tab_id": context.stepper.state.tab_id, "key": "Escape"}))
        if work.focus and (is_spent or self._refusals % 2 == 0 or not work.is_inside):
            work.reject_record()
        elif work.page and not (work.focus or self._scouted):
            await self.scout(work.page)
        return None

    async def _rescout(self, page: Page) -> bool:
        """A stored map may lack what the site has gained since."""
        is_stale = not self._scouted or bool(self._site and self._site.was_stored)
        self._scouted = 1
        return is_stale and await self.scout(page, afresh=True)

    def _stop(self, warning: str = "") -> Answer:
        """An end without proof. It says what has been changed so far."""
        work, state = self.work, self.context.stepper.state
        changed = [action.told for action in work.changes if action.writes or action.is_edit]
        if self._claim and not changed:
            text, warnings = self._claim, [f"This has no proof. {self._missing}"]
        elif work.changes:
            so_far = f"Changed so far: {' '.join(changed)}" if work.written else "Nothing was saved."
            text, warnings = (
                f"The task is not proven done. {self._missing or state.last_error} {so_far}".replace("  ", " "),
                [],
            )
        else:
            thing = self.context.goal.thing or "what the task asks for"
            found = f"I could not find {'an answer about ' * (self.context.goal.kind == 'answer')}{thing}."
            text, warnings = (
                " ".join(
                    filter(None, [found, state.last_error, *work.notes[-1:] * ("already" in "".join(work.notes[-1:]))])
                ),
                [],
            )
        is_guess = self._claim and self.context.goal.kind == "answer" and not warning
        if is_guess:
            text, warnings = f"I could not find an answer about {self.context.goal.thing} that a page supports.", []
        has_tried = bool(
            warning
            or work.written
            or (self._claim and not is_guess)
            or (work.changes and self.context.goal.kind != "answer")
        )
        return Answer(text, "unfinished" if has_tried else "gave_up", warnings=[*warnings, *filter(None, [warning])])
