"""Takes off the menu what could do harm or cannot help, since a small model may pick anything that is on it."""

from kitfox.loop import lexical, target
from kitfox.loop.context import Context
from kitfox.loop.options import TICK_BOX, Option
from kitfox.loop.page import steady
from kitfox.loop.work import EDITS, Work

# What a button does is told from its own words, by their meaning. These are not words of the task.
STORING = ("save", "save changes")  # such a button promises a write
SENDING = (*STORING, "submit", "apply", "confirm", "ok", "send", "update", "create", "log in", "search")
_DESTROYING = ("delete", "remove", "revoke", "discard", "sign out", "leave", "reset", "clear")
CLOSING = ("close modal", "close dialog", "cancel")
_SETTINGS = ("toggle", "choose")
_LEAST_SHARE_TO_WRITE = 0.72  # of the best setting's score


async def _nearness(context: Context, meanings: tuple[str, ...], options: list[Option]) -> list[float]:
    return await context.ranker.label_similarity(meanings, (it.name for it in options))


async def without_idle_moves(context: Context, options: list[Option], work: Work) -> list[Option]:
    """Fields that a click has just brought out come before all else, and there is nothing to save before an edit."""
    fresh = [it for it in options if it.control and it.control.ref in work.fresh]
    was_click = work.actions and work.actions[-1].option.kind == "click" and not work.actions[-1].writes
    has_fields = work.focus and was_click and not work.changes[1:] and any(it.kind in EDITS for it in fresh)
    if has_fields or (work.page and work.page.is_modal and work.changes and not work.written):
        options = fresh if has_fields else options
        pairs = zip(options, await _nearness(context, CLOSING, options), strict=True)
        options = [
            it
            for it, near in pairs
            if lexical.holds(context.task, it.name) or not (near > 0.95 or (it.control and it.control.label in "×✕✖"))
        ]
    options = [it for it in options if not (it.name == TICK_BOX and it.about == f"now {context.goal.value}")]
    if work.unsent or work.changes[1:] or not any(it.kind in EDITS for it in options):
        return options
    is_blank = [it.control and it.control.shown for it in options if it.kind in EDITS and it.kind != "form"] == [""]
    is_inner = work.focus or (work.page and work.page.is_modal)
    buttons = [it for it in options if it.kind == "click" and not lexical.holds(context.task, it.name)]
    verbs = [steady(it.name).lower().partition(" ")[0] for it in buttons]
    nearness = await context.ranker.similarity(SENDING if is_blank and not is_inner else STORING, verbs)
    idle = {id(it) for it, near in zip(buttons, nearness, strict=True) if near > 0.95}
    if is_blank and not is_inner:  # the form's only field is sent when it is filled
        forms = {it.control.form for it in options if it.kind == "type" and it.control}
        idle |= {
            id(it)
            for it in options
            if it.control
            and it.control.submits
            and it.control.form in forms
            and it.name not in lexical.quotes(context.task)
        }
    return [it for it in options if id(it) not in idle]


def is_named(context: Context, option: Option) -> bool:
    """The control and the task's thing have the same name, of more than one word."""
    thing, name = context.goal.thing, option.name
    return len(lexical.terms(name)) > 1 and min(lexical.overlap(thing, name), lexical.overlap(name, thing)) > 0.9


def without_weak_settings(context: Context, ranked: list[Option], work: Work) -> list[Option]:
    """A setting is a guess beside one that fits far better, also after the model has refused that one."""
    settings, thing = [it for it in ranked if it.kind in _SETTINGS], context.goal.thing
    if not settings or work.focus or work.changes:
        return ranked
    work.best_score = max(work.best_score, settings[0].score)
    is_whole = lexical.overlap(thing, settings[0].name) > 0.9
    weak = {
        id(it)
        for it in settings
        if it.score < _LEAST_SHARE_TO_WRITE * work.best_score or (is_whole and lexical.overlap(thing, it.name) <= 0.9)
    }
    return [it for it in ranked if id(it) not in weak]


async def _uncalled_for(context: Context, options: list[Option], harms: list[float]) -> set[int]:
    """The buttons that destroy something, in a task of another sort or about a part that has its own control."""
    action = context.goal.action.lower() or context.task
    words = action.split()
    destroys = await context.ranker.similarity(_DESTROYING, words)
    part = " ".join(word for word, near in zip(words, destroys, strict=True) if near < 0.6)
    has_own = any(harm < 0.6 and lexical.overlap(part, it.name) > 0.9 for it, harm in zip(options, harms, strict=True))
    wishes = await _nearness(context, (action,), options)

    def is_wished(option: Option, wish: float) -> bool:
        if has_own and not lexical.shared_terms(part, f"{option.name} {option.about}"):
            return False
        return max(destroys) > 0.6 or wish > 0.45 or lexical.overlap(option.name, " ".join(context.queries)) >= 0.5

    triples = zip(options, harms, wishes, strict=True)
    return {id(it) for it, harm, wish in triples if it.kind == "click" and harm > 0.75 and not is_wished(it, wish)}


async def _overwrites(context: Context, options: list[Option]) -> set[int]:
    """The fields whose text would be lost, although nothing about them says that they are the task's thing."""
    filled, thing = [it for it in options if it.kind == "type" and it.control and it.control.shown], context.goal.thing
    nearness = await context.ranker.similarity([thing], [it.words for it in filled])
    pairs = zip(filled, nearness, strict=True)
    return {id(it) for it, near in pairs if near < 0.5 and lexical.overlap(thing, f"{it.words} {it.about}") < 0.4}


async def without_risks(context: Context, options: list[Option], work: Work) -> list[Option]:
    """A move that may write at once must be about the task's thing."""
    harms = await _nearness(context, _DESTROYING, options)
    is_answering = work.page and work.page.is_modal
    unwanted = set() if is_answering else await _uncalled_for(context, options, harms)

    if not (is_answering or work.focus or work.subject) and work.page and len(work.page.controls) > 15:
        unwanted |= await _overwrites(
            context, [it for it in options if not (it.control and it.control.ref in work.fresh)]
        )

    def may_write(option: Option, harm: float) -> bool:
        if option.kind in ("open", "row") or (option.control and option.control.is_plain_link):
            return False
        is_elsewhere = bool(option.place or work.has_had_focus)
        is_unnamed = is_elsewhere and lexical.overlap(option.name, " ".join(context.queries)) < 0.5
        return option.kind in _SETTINGS or bool(option.record or work.focus) or harm > 0.6 or is_unnamed

    pairs = zip(options, harms, strict=True)
    return [
        it
        for it, harm in pairs
        if id(it) not in unwanted and not (may_write(it, harm) and target.doubt(context, it, work))
    ]
