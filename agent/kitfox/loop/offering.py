"""Makes the menu: the few moves that fit the task best, from the page in use and from the rest of the site."""

import logging
from collections import Counter
from collections.abc import Sequence

from kitfox.loop import dialogs, lexical, pruning, target
from kitfox.loop.context import Context
from kitfox.loop.options import TICK_BOX, Option, forms_of, of_controls, of_record
from kitfox.loop.page import Control, Page, Record, has_words, steady
from kitfox.loop.ranking import coverage
from kitfox.loop.site_map import Hop, Place, fingerprint
from kitfox.loop.work import EDITS, Work
from kitfox_core.text import shorten

log = logging.getLogger(__name__)

# What a button does is told from its own words, by their meaning. These are not words of the task.
_REVEALING = ("edit", "more", "more actions", "options", "actions")
MENU_SIZE, _ROWS, _ALL_OF_A_SMALL_PAGE = 6, 3, 10
_LEAST_SCORE, _LEAST_SHARE_OF_BEST = 0.17, 0.55
_LEAST_ROW_COVERAGE, _LEAST_ROW_MEANING, _CLEAR_ROW = 0.42, 0.6, 0.6


def openers(record: Record) -> list[Control]:
    """The controls that may open a record, the likeliest first: its title, then the row itself."""
    links = [it for it in record.controls if it.is_plain_link or it.leads]
    links += [it for it in record.controls if it.role == "clickable" and not it.is_record and it.label in record.cells]
    titles = [it for it in links if len(it.label) >= 0.5 * max(map(len, record.cells[:3]))]
    return list(
        dict.fromkeys(
            [
                *titles,
                *(it for it in links if it.label == record.cells[0]),
                *(it for it in record.controls if it.is_record),
                *links,
            ]
        )
    )


async def senders(context: Context, page: Page, field: Control) -> list[Control]:
    """The buttons that would send an edit of a field, the likeliest first."""
    buttons = [it for it in page.controls if it.role in ("button", "clickable") and "disabled" not in it.state]
    buttons = [it for it in buttons if it.dialog == field.dialog and it.record in (0, field.record) and not it.menu]
    if submits := [it for it in buttons if it.submits and it.form == field.form and field.form]:
        buttons = submits
    else:
        buttons = [it for it in buttons if not it.leads and it.region == field.region and len(it.label) < 30]
    nearness = await context.ranker.label_similarity(pruning.SENDING, (it.words for it in buttons))
    ranked = sorted(zip(nearness, buttons, strict=True), key=lambda pair: -pair[0])
    likely = [button for near, button in ranked if near > 0.7]
    if field.dialog and not likely:
        closes = await context.ranker.label_similarity(pruning.CLOSING, (it.words for it in buttons))
        buttons = [
            it
            for it, near in zip(buttons, closes, strict=True)
            if near < 0.7 and has_words(it.label) and "close" not in it.look
        ]
    return likely or (buttons if len(buttons) == 1 or submits else [])


def _page_options(page: Page, place: Place | None, task: str) -> list[Option]:
    """A row is one option: picking it comes before picking what to do with it. A named field needs no such step."""
    rows = [record for record in page.records.values() if not record.is_setting]
    in_rows = {control.ref for record in rows for control in record.controls}
    labels = Counter(control.label for control in page.controls)
    named = {it.ref for it in page.controls if it.is_field and labels[it.label] == 1 and len(it.label.split()) > 1}
    options = list(of_controls([it for it in page.controls if it.ref not in in_rows - named], page, place))
    return options + [of_record(record, page, place, task) for record in rows]


def _inside_options(page: Page, work: Work) -> list[Option]:
    """On a record's own page, a button of a row is named with that row, as in "Edit: Due date"."""
    options = []
    labels = Counter(control.label for control in page.controls)
    controls = [it for it in page.controls if not (it.region == "navigation" and steady(it.label) in work.site_menu)]
    for option in of_controls(controls, page):
        assert option.control
        record = page.records.get(option.control.record)
        option.about = option.about.partition(" in ")[0] if option.kind == "click" else option.about
        about_what = (record.cells if record else option.control.caption or ("",))[0]
        if work.focus and len(about_what) > 5 and about_what in work.focus.text and option.kind == "click":
            option.about, option.words = "button", option.control.words  # it is about the record as a whole
        elif record and not (record.is_setting or option.control.is_record) and record.cells[0] != option.name:
            rest = [cell for cell in record.cells[1:] if cell != option.control.label]
            option.name = f"{option.name}: {shorten(record.cells[0], 40)}"
            option.about, option.words = shorten(", ".join(rest), 60), f"{option.words} {record.text[:80]}"
        elif labels[option.control.label] > 1 and option.control.caption and not option.control.is_field:
            option.name, option.about = f"{option.name}: {shorten(option.control.caption[0], 40)}", ""
        options.append(option)
    return options


def _with_forms(options: list[Option], work: Work) -> list[Option]:
    """A form takes the place of its fields until it has been filled in once."""
    forms = [form for form in forms_of(options) if not work.tried[form.key]]
    parts = {id(part) for form in forms for part in form.parts}
    return forms + [option for option in options if id(option) not in parts]


async def _score(context: Context, options: Sequence[Option], queries: Sequence[str]) -> None:
    def words(option: Option) -> str:
        named = [
            value for value in option.values if option.kind == "choose" and lexical.shared_terms(queries[-1], value)
        ]
        named.sort(key=lambda value: -lexical.overlap(value, queries[-1]))
        values = named[:1] or (option.values[:4] if option.kind == "choose" else [])
        return " ".join([*(option.place.names[-1:] if option.place else []), option.words, *values])

    scores = await context.ranker.scores(queries, list(map(words, options)), most=250)
    quoted = lexical.quotes(context.task)
    for option, score in zip(options, scores, strict=True):
        option.score = score + 0.1 * lexical.overlap(option.name, " ".join(queries)) + 0.2 * (option.name in quoted)


def _can_do(action: str, row: Option) -> bool:
    controls = [it for it in row.record.controls if not it.is_record] if row.record else []
    return any(lexical.overlap(action, words) >= 0.5 for it in controls for words in (it.words, *it.menu))


def _is_twin(row: Option, other: Option) -> bool:
    """It is the other's record, in a list that fits the task no better."""
    is_same = bool(row.record and other.record and row.record.cells[0] == other.record.cells[0])
    return is_same and row.where != other.where and row.score < other.score + 0.1


async def _score_rows(context: Context, rows: list[Option]) -> list[Option]:
    """Only the rows that could be the task's thing."""
    thing = context.goal.thing or context.task
    texts = [f"{row.words} {row.where} {row.where.replace(' ', '').replace('>', ' ')}" for row in rows]
    shares = [max(pair) for pair in zip(coverage(thing, texts), coverage(context.task, texts), strict=True)]
    likely = sorted(zip(shares, rows, texts, strict=True), key=lambda item: -item[0])[:24]
    nearness = await context.ranker.similarity([thing], [row.words[:120] for _, row, _ in likely])
    fits = await context.ranker.similarity([thing], [row.where or row.words[:120] for _, row, _ in likely])
    kept = []
    for (share, row, text), near, fit in zip(likely, nearness, fits, strict=True):
        lacks = len(target.missing_names(context, f"{text} {row.about}"))
        row.score = 0.45 * share + 0.25 * near + 0.45 * lexical.overlap(context.task, text) - 0.15 * lacks
        row.score += 0.15 * fit * bool(row.where) - 0.01 * len(row.place.way if row.place else ())
        can_open = bool(row.record and openers(row.record))  # its own page may have what the row lacks
        if (share >= _LEAST_ROW_COVERAGE or near >= _LEAST_ROW_MEANING) and (not lacks or (can_open and share > 0.5)):
            kept.append(row)
    kept.sort(key=lambda row: -row.score)
    # A record that is listed in several places is offered where it has the wanted action, or else in the best of them.
    acting = [row for row in kept if _can_do(context.goal.action, row)]
    kept = [row for row in kept if row in acting or not any(_is_twin(row, it) for it in acting)]
    homes: dict[str, str] = {}
    return [row for row in kept if homes.setdefault(row.name, row.where) == row.where]


async def _favour_revealing(context: Context, options: Sequence[Option]) -> None:
    """What a record's page does not show is behind a button such as "Edit", whatever the task is."""
    buttons = [it for it in options if it.kind == "click"]
    nearness = await context.ranker.label_similarity(_REVEALING, (it.name for it in buttons))
    third = sorted((it.score for it in options), reverse=True)[:3][-1:]
    for button in [it for it, near in zip(buttons, nearness, strict=True) if near > 0.9][:2]:
        button.score = max(button.score, third[0] - 0.01)


def _site_options(context: Context, work: Work, places: Sequence[Place]) -> list[Option]:
    """A control that stands in many places is offered once: on the page in use, or else by the shortest way."""
    assert work.page
    options, here = _with_forms(_page_options(work.page, None, context.task), work), fingerprint(work.page)
    if here == work.left_page:
        options = []
    pages = [page for page in (work.page, *(place.page for place in places)) if not page.is_modal]
    listed = {record.cells[0] for page in pages for record in page.records.values() if not record.is_setting}
    for place in sorted(places, key=lambda place: len(place.way)):
        if fingerprint(place.page) != here:
            found = _page_options(place.page, place, context.task)
            is_covered = place.page.is_modal
            inner = [
                it for it in found if any(c.dialog for c in (it.record.controls if it.record else [it.control]) if c)
            ]
            if not lexical.shared_terms(context.task, " ".join(place.names)):  # its list serves another purpose
                inner = [it for it in inner if (it.record.cells[0] if it.record else it.name) not in listed]
            options += [it for it in inner if it.kind != "click"] if is_covered else _with_forms(found, work)
    if context.goal.kind == "change":  # what lies behind a tab that the scout has been to is on offer itself
        known = {hop for place in places for hop in place.way}
        options = [it for it in options if not (it.kind == "click" and it.control and Hop.of(it.control) in known)]
    options = [it for it in options if not (it.place and it.control and it.control.region == "navigation")]
    return list({(*option.key, option.words): option for option in reversed(options)}.values())[::-1]


def _record_options(work: Work, record: Record) -> list[Option]:
    assert work.page
    page, opens = work.page, openers(record)
    others = [it for it in record.controls if it not in opens]
    options = list(of_controls(others, page, record=record))
    for option in options:
        option.about = (
            option.about.partition(" beside ")[0].partition(" in ")[0] if option.kind == "click" else option.about
        )
        if option.kind == "toggle" and option.control and option.control.label == "(unnamed)":
            option.name, option.words, option.about = TICK_BOX, "tick box", f"now {option.control.shown}"
    if opens:
        options.append(Option("open", "Open it", "to see more of it, and other actions", "", opens[0], record, page))
    fresh = [it for it in page.controls if it.ref in work.fresh and it.record != record.controls[0].record]
    return options + list(of_controls([it for it in fresh if not it.record], page))


def _only_reads(option: Option) -> bool:
    control = option.control
    return not control or control.is_field or not control.method or control.submits or bool(control.href)


async def offer(context: Context, work: Work, places: Sequence[Place] = (), size: int = MENU_SIZE) -> list[Option]:
    page, goal = work.page, context.goal
    assert page
    focus = page.find_record(work.focus.text) if work.focus and not work.is_inside else None
    queries = context.queries
    if known := work.focus.text if work.focus else work.subject.label if work.subject else "":
        queries = [
            lexical.without(context.task, known),
            f"{goal.action} {goal.value}".strip() or context.task,
        ]
    if page.is_modal:
        options = _with_forms(dialogs.options_of(context, page, work), work)
    elif focus:
        options = _record_options(work, focus)
    elif work.is_inside:
        options = _with_forms(_inside_options(page, work), work)
    elif work.focus:  # it has left the list, or has become a form. The other rows are not the task's.
        fresh = [it for it in page.controls if it.ref in work.fresh and (it.is_field or not work.written)]
        options = _with_forms(list(of_controls(fresh, page)), work)
    else:
        options = _site_options(context, work, () if work.unsent else places)
    is_small = len(options) <= _ALL_OF_A_SMALL_PAGE
    # A keypad's keys are pressed again, and so is a button that did nothing before something else was done.
    may_repeat = is_small and not context.stepper.state.keeps_state
    last = work.actions[-1] if work.actions else None
    idle = last.option.key if last and last.is_idle else None
    options = [
        it
        for it in options
        if it.key not in work.rejected
        and work.tried[it.key] < (3 if may_repeat and it.kind == "click" and it.key != idle else 1)
    ]
    options = [it for it in options if goal.kind in ("change", "") or _only_reads(it)]
    if goal.kind:
        options = await pruning.without_idle_moves(context, options, work)
    rows, controls = [it for it in options if it.kind == "row"], [it for it in options if it.kind != "row"]
    await _score(context, controls, queries)
    if goal.kind == "change":
        is_field = any(it.kind in EDITS and pruning.is_named(context, it) for it in controls)
        rows = await _score_rows(context, rows) if not (work.written or is_field) else []
        if any(row.score > _CLEAR_ROW for row in rows):  # a button beside the list would act on more, or on others
            controls = [
                it
                for it in controls
                if lexical.overlap(goal.thing, f"{it.words} {it.about}") >= 0.5 or len(page.controls) < 20
            ]
    else:
        await _score(context, rows, queries)
    if work.is_inside and not (work.changes or page.is_modal):
        await _favour_revealing(context, controls)
    edited = work.unsent[-1].option.control if work.unsent and not work.unsent[-1].is_submitted else None
    sending = {button.ref for button in await senders(context, page, edited)} if edited else set()
    for option in controls:
        ref = option.control.ref if option.control and not option.place else ""
        option.score += 0.15 * (ref in work.fresh) + 1 * (ref in sending and option.kind == "click")
        option.score -= 0.05 * bool(option.kind == "toggle" and option.control and option.control.shown == goal.value)
        option.score += 0.3 * (option.kind == "open") - 0.1 * bool(option.control and option.control.leads and places)
    ranked = sorted(
        [*controls, *sorted(rows, key=lambda row: -row.score)[: _ROWS if goal.kind == "change" else size]],
        key=lambda it: -it.score,
    )
    if goal.kind == "change":
        ranked = await pruning.without_risks(context, ranked[: 3 * size], work)
    if not page.is_modal and (not is_small or max([work.best_score, *(it.score for it in ranked)]) > _CLEAR_ROW):
        ranked = pruning.without_weak_settings(context, ranked, work)
    if is_small or not ranked:
        return ranked[:_ALL_OF_A_SMALL_PAGE]
    best = max((option.score for option in ranked if option.score < 1), default=0)
    least = 0 if work.focus or page.is_modal else max(_LEAST_SCORE, _LEAST_SHARE_OF_BEST * best)
    log.debug("Ranked: %s", [(option.name, round(option.score, 2)) for option in ranked[:10]])
    return [option for option in ranked if option.score >= least][: size + 2 * bool(work.focus)]
