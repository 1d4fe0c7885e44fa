"""Describes each move by a few numbers: shared terms, meaning, exact names and numbers, role, and distance."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from kitfox.loop import lexical
from kitfox.loop.page import Page, steady
from kitfox.loop.ranking import Ranker
from kitfox.loop.trace import Move, Trace
from kitfox_core.terms import plain

Features = dict[str, float]

_MOST_LABELS, _MOST_CONTEXTS = 300, 40  # that are encoded: those that share most terms with the task
_PURPOSES = ("save", "cancel", "edit", "delete", "add", "search", "settings")  # that a label may be near to
_RELATIVE = (
    "terms in label",
    "terms in both",
    "terms around",
    "terms in name",
    "word pairs",
    "label meaning",
    "action meaning",
    "terms left in both",
    "subject's terms in both",
    "subject's terms left in both",
    "exact names",
    "context meaning",
)
_STEM = 5  # letters by which words are compared in pairs
_KINDS = ("open", "toggle", "choose", "type", "enter", "right", "double")


def _used_words(trace: Trace) -> str:
    return " ".join(
        f"{step.move.label} {step.move.owner} {' '.join(f'{it.field.label} {it.value}' for it in step.effect.edits)}"
        + (f" {step.value}" if step.move.values else "")
        for step in trace.steps
        if step.effect.after and step.move.control
    )


def _by_rows(moves: Sequence[Move], trace: Trace) -> list[Features]:
    """A task may be about several rows, and about one row when its record is open."""
    rows = [step.move for step in trace.made if step.move.row]
    done = {step.move.row.text for step in trace.made if step.move.row and step.effect.has_acted}
    terms = lexical.held(trace.task, rows[-1].context) if rows else frozenset()
    described = []
    for move in moves:
        is_again = bool(rows and move.row and move.label == rows[-1].label and move.owner != rows[-1].owner)
        facts = {"is next row": is_again, "row is done": bool(move.row and move.row.text in done)}
        facts["next row fits"] = is_again and not terms > lexical.held(trace.task, move.context)
        described.append({name: float(it) for name, it in facts.items()})
    return described


def _by_terms(moves: Sequence[Move], query: str, used: str, doing: str) -> list[Features]:
    """A term counts for more the fewer texts of the site have it. It is left until a move has used it.

    The words in `doing` count for a row's controls, and not for its text.
    """
    values = [max(it.values, key=lambda value: lexical.overlap(value, query), default="") for it in moves]
    values = [value if lexical.shared_terms(query, value) else "" for value in values]
    texts = {text for move, value in zip(moves, values, strict=True) for text in (move.label, move.context, value)}
    held = {text: lexical.shared_terms(query, text) for text in texts}
    named = {owner: lexical.shared_terms(query, owner) for owner in {move.owner for move in moves}}
    counts = Counter(term for terms in held.values() for term in terms)
    rarity = {term: math.log(1 + len(texts) / (1 + counts[term])) for term in lexical.terms(query)}
    spent, deeds = lexical.held(query, used), lexical.held(query, doing)
    total = sum(rarity[term] * weight for term, weight in lexical.terms(query).items()) or 1

    def share(terms: dict[str, float], without: frozenset[str] = frozenset()) -> float:
        return sum(rarity[term] * weight for term, weight in terms.items() if term not in without) / total

    described = []
    for move, value in zip(moves, values, strict=True):
        own, around = held[value] | held[move.label], held[move.context]
        around, name = (
            {term: it for term, it in each.items() if not (move.row and term in deeds)}
            for each in (around, named[move.owner])
        )
        shown = move.control.shown if move.control and move.kind != "toggle" else ""
        described.append(
            {
                "terms in label": share(own),
                "terms in context": share(around, frozenset(own)),
                "terms in both": share(around | own),
                "terms around": share(around),
                "terms in name": share(name | own),
                "terms left in label": share(own, spent),
                "terms left in both": share(around | own, spent),
                "label in task": lexical.overlap(move.label, query) if held[move.label] else 0,
                "owner in task": lexical.overlap(move.owner.partition(", ")[0], query) if around else 0,
                "value in task": lexical.overlap(value, query) if value != shown else 0,
                "state in task": lexical.overlap(shown[:60], query),
            }
        )
    return described


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(word[:_STEM] for word in plain(text).split()))


def _by_wording(moves: Sequence[Move], trace: Trace) -> list[Features]:
    """Exact names and numbers, words in the task's order, and the plan's action."""
    literals, pairs = lexical.literals(trace.task), _pairs(trace.task)
    actions = [step.action for step in trace.plan]
    by_text = {
        text: {
            "exact names": sum(lexical.has_all(it, text) for it in literals) / (len(literals) or 1),
            "word pairs": len(pairs & _pairs(text)) / (len(pairs) or 1),
        }
        for text in {*(move.label for move in moves), *(move.context for move in moves)}
    }
    return [
        {name: min(it + by_text[move.context][name], 1) for name, it in by_text[move.label].items()}
        | {
            "action in label": max(
                (lexical.overlap(it, " ".join([move.label, *move.values[:20]])) for it in actions), default=0
            )
        }
        for move in moves
    ]


def _compare(moves: Sequence[Move], described: list[Features]) -> None:
    """Sets each move beside the best of all, of those with its label, and of its row."""
    for name in _RELATIVE:
        best = max((features[name] for features in described), default=0)
        for features in described:
            features[f"{name}, of the best"] = features[name] / best if best > 0 else 0
    for kin, names, keys in (
        ("twins", ("terms around",), [it.label if it.row else id(it) for it in moves]),
        ("row", ("terms in label", "action meaning", "word meaning"), [id(it.row or it) for it in moves]),
    ):
        for name in names:
            most: dict[object, float] = {}
            for key, features in zip(keys, described, strict=True):
                most[key] = max(most.get(key, 0), features[name])
            for key, features in zip(keys, described, strict=True):
                features[f"{name}, short of its {kin}"] = most[key] - features[name]


def _by_place(moves: Sequence[Move], trace: Trace, page: Page) -> list[Features]:
    last, unsent = trace.made[-1] if trace.made else None, trace.unsent
    new = page.gained_since(last.effect.before) if last and last.effect.before else set()
    former = last.move.control if last else None
    anchor = page.find_control(former, last.move.page) if last and former and last.move.page else None
    order = {control.ref: at for at, control in enumerate(page.controls)}
    used = {step.move.key for step in trace.made} | {it.field.key for step in trace.steps for it in step.effect.edits}
    has_fields = any(it.is_field and it.ref in new for it in page.controls)
    state = {"is first": not last, "has unsent": bool(unsent), "has written": bool(trace.written)}
    state |= {"has opened": bool(last and last.move.kind == "open"), "fields came": has_fields}
    scouted = {name for move in moves if move.place for name in move.place.names}
    blank = {(it.dialog, it.form) for it in page.controls if it.role == "textbox" and not it.shown} - {("", 0)}
    picked = lexical.without(trace.subject, lexical.without(trace.subject, it.context)) if (it := trace.opened) else ""
    described = []
    for move in moves:
        control, is_here = move.control, not move.place
        assert control
        leaves = not is_here or (move.kind == "click" and (control.leads or control.region == "navigation"))
        gap = order[control.ref] - order[anchor.ref] if anchor and is_here else 0
        facts = {f"is {kind}": move.kind == kind for kind in _KINDS} | {
            "in row": bool(move.row),
            "in dialog": bool(control.dialog),
            "leads": control.leads or control.region == "navigation",
            "submits": control.submits,
            "is selected": "selected" in control.state,
            "is empty": move.kind in ("type", "choose") and control.is_field and not control.shown,
            "is new": is_here and control.ref in new,
            "is used": move.key in used,
            "is elsewhere": not is_here,
            "is unnamed": control.label == "(unnamed)",
            "is new field": is_here and control.is_field and control.ref in new,
            "is scouted": control.leads and steady(control.words) in scouted,
            "sends blanks": is_here and move.kind == "click" and (control.dialog, control.form) in blank and not unsent,
            "leaves edits": leaves and bool(unsent),
            "leaves work": leaves and bool(last and not last.effect.writes and not (former and former.leads)),
            "in header": move.is_in_header,
            "is link": control.is_plain_link,
            "posts": control.method == "post",
            "looks up": control.method == "get",
            "in form of last": bool(is_here and anchor and anchor.form and anchor.form == control.form),
            "picked the record": control.takes_value and bool(lexical.held(picked, control.shown)),
            "in same row": bool(is_here and anchor and anchor.record and anchor.record == control.record),
        }
        nearness = {
            "follows last": 1 / math.sqrt(gap) if gap > 0 else 0,
            "hops": len(move.place.way if move.place else ()),
        }
        described.append({name: float(it) for name, it in (state | facts).items()} | nearness)
    return described


async def _add_meaning(ranker: Ranker, moves: Sequence[Move], trace: Trace, described: list[Features]) -> None:
    likely = sorted(range(len(moves)), key=lambda at: (bool(moves[at].place), -described[at]["terms in both"]))
    labels = [steady(move.label).lower() for move in moves]
    by_terms = sorted(likely, key=lambda at: -described[at]["terms in both"])
    encoded = list(dict.fromkeys(labels[at] for pair in zip(by_terms, likely, strict=True) for at in pair))
    encoded = encoded[:_MOST_LABELS]
    queries = [trace.task, *(f"{step.action} {step.thing}" for step in trace.plan)]
    left = lexical.without(" ".join(trace.queries), _used_words(trace)).lower().split()
    words = [word.strip(".,;:!?'\"") for word in left if lexical.terms(word)]
    actions = [step.action.lower() for step in trace.plan if step.action]
    meanings = {"label meaning": queries, "word meaning": words, "action meaning": actions or words[:1]}
    await ranker.similarity([*queries, *words, *actions, *_PURPOSES], encoded)  # together, they are encoded sooner
    for name, texts in (meanings | {f"means {it}": [it] for it in _PURPOSES}).items():
        nearness = dict(zip(encoded, await ranker.similarity(texts, encoded), strict=True))
        for features, label in zip(described, labels, strict=True):
            features[name] = nearness.get(label, 0)
    for purpose, nearness_of_task in zip(
        _PURPOSES, await ranker.similarity(actions or words[:1], _PURPOSES), strict=True
    ):
        for features in described:
            features[f"action means {purpose}"] = nearness_of_task
            features["same purpose"] = max(
                features.get("same purpose", 0), nearness_of_task * features[f"means {purpose}"]
            )
    contexts = [move.row.text[:120] if move.row else f"{move.label} {move.context}"[:120] for move in moves]
    encoded = list(dict.fromkeys(contexts[at] for at in by_terms))[:_MOST_CONTEXTS]
    nearness = dict(zip(encoded, await ranker.similarity(queries, encoded), strict=True))
    least = min(nearness.values(), default=0)
    for features, text in zip(described, contexts, strict=True):
        features["context meaning"] = nearness.get(text, least)


async def describe(ranker: Ranker, moves: Sequence[Move], trace: Trace, page: Page) -> list[Features]:
    used, described = _used_words(trace), _by_place(moves, trace, page)
    changes = [step for step in trace.plan if step.kind == "change"]
    doing = lexical.without(" ".join(it.action for it in changes), " ".join(it.record for it in trace.plan))
    by_query = {query: _by_terms(moves, query, used, doing) for query in {*trace.queries, trace.subject}}
    for at, features in enumerate(described):
        of_task = [by_query[query][at] for query in trace.queries]
        features |= {name: max(each[name] for each in of_task) for name in of_task[0]}
        features |= {f"subject's {name}": it for name, it in by_query[trace.subject][at].items() if "terms" in name}
    for features, of_row, of_wording in zip(described, _by_rows(moves, trace), _by_wording(moves, trace), strict=True):
        features |= of_row | of_wording
    await _add_meaning(ranker, moves, trace, described)
    for features in described:
        features["saves edits"] = features["has unsent"] * features["means save"] * (1 - features["is elsewhere"])
    _compare(moves, described)
    return described


def of_finishing(described: Sequence[Features], trace: Trace) -> Features:
    """What speaks against going on: little of the task is left that a move could use."""
    done = " ".join([_used_words(trace), *(step.move.context for step in trace.made)])
    names = ("terms left in label", "terms left in both", "next row fits", "is new field")
    return {f"finish, most {name}": max((it[name] for it in described), default=0) for name in names} | {
        "is finish": 1,
        "finish, task used": lexical.overlap(trace.task, done),
        "finish, has written": float(bool(trace.written)),
    }
