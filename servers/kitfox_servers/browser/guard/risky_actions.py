"""Tells which clicks and keys look hard to undo before they are made: by their words, or by the form that they send."""

import re
from urllib.parse import urlsplit

from kitfox_servers.browser.guard.edits import FIELDS
from kitfox_servers.browser.page.snapshot import Control, Snapshot

_VERBS = (
    r"\b(buy|purchase|pay|payment|(?<!sort )order(?! by| history)|check ?out|(un)?subscribe|upgrade|donate|book|reserve"
    r"|bid|transfer|withdraw|send|post|publish|tweet|invite|delete|remove|erase|destroy|wipe|trash|revoke|deactivate"
    r"|(cancel|close) (\w+ )?(account|booking|plan|subscription)|merge|deploy|approve|authori[sz]e|grant"
    r"|kaufen|bestellen|(be)?zahlen|(ab)?senden|löschen|veröffentlichen|buchen|acheter|payer|commander|envoyer|supprimer"
    r"|publier|comprar|pagar|enviar|eliminar|borrar|publicar|excluir|acquista|paga|invia|elimina|kopen|betalen"
    r"|verzenden|verwijderen|купить|оплатить|отправить|удалить)\b"
    r"|購入|注文|支払|送信|削除|投稿|购买|支付|下单|发送|删除|发布|구매|결제|삭제|전송"
)
_RISKY = re.compile(_VERBS, re.I)
_HARMLESS = re.compile(
    r"^\W*(search|find|look ?up|filter|sort|show|view|preview|edit|next page|previous|back|more|load more|cancel$"
    r"|(log|sign) ?(in|out)|add to (cart|basket|bag)|reject|such|recherch|buscar|cerca|поиск|найти|検索|搜索|검색)",
    re.I,
)
_AGREES = re.compile(r"^\W*(yes|ok(ay)?|confirm|continue|proceed|submit|complete|finish|place|do it|i agree)\b", re.I)
_MONEY = re.compile(r"[$€£¥₹] ?\d|\d ?(€|EUR|USD)|cannot be undone|permanently", re.I)
_PAYMENT = re.compile(r"card|cvv|cvc|iban|amount|quantity|recipient|new password", re.I)
_MESSAGE = re.compile(r"message|comment|reply|chat|post\b", re.I)
_NEAR = 5  # lines


def is_risky(text: str) -> bool:
    return bool(_RISKY.search(text))


def pressed_by(page: Snapshot, control: Control, key: str) -> Control | None:
    """The button that a key presses. In a form without one, that is the field itself."""
    if control.role not in FIELDS:
        return control if key.endswith(("Enter", "Space")) else None
    return next((it for it in page.form_of(control) if it.submits), control) if key.endswith("Enter") else None


def _around(page: Snapshot, control: Control) -> str:
    at = next((at for at, line in enumerate(page.lines) if any(it.key == control.key for it in line.controls)), 0)
    return " ".join(line.plain for line in page.lines[max(at - _NEAR, 0) : at + 1])


def is_risky_form(page: Snapshot, control: Control, is_search: bool) -> bool:
    """A POST counts, unless the form's structure shows a search. Words can only add to that."""
    if is_risky(re.sub(r"\W|_", " ", urlsplit(control.action).path.rpartition("/")[2])):
        return True
    pays = any(_PAYMENT.search(other.label) for other in page.form_of(control) if other.role in FIELDS)
    return control.method == "post" and (pays or not is_search)


def is_risky_button(page: Snapshot, control: Control) -> bool:
    """A plain link never is."""
    if (control.href and not control.method) or control.role in (*FIELDS, "tab") or "collapsed" in control.state:
        return False
    # A card's or a scripted link's label may be any text, so only its start counts.
    label = control.label if control.role == "button" or len(control.label) < 30 else control.label[:20]
    is_harmless = _HARMLESS.match(label) and not re.search(r"\b(and|then)\b|&", label)
    if (is_risky(label) and not is_harmless) or control.method in ("delete", "put", "patch"):
        return True
    return bool(_AGREES.match(label)) and (is_risky(near := _around(page, control)) or bool(_MONEY.search(near)))


def sends_message(page: Snapshot, field: Control) -> bool:
    """Whether Enter in a field that has no submit button may send what it holds."""
    buttons = (it for it in page.form_of(field) if it.role == "button")
    return field.type == "multiline" or bool(_MESSAGE.search(field.label)) or any(is_risky(it.label) for it in buttons)


def is_risky_key(control: Control | None, key: str) -> bool:
    is_access_key = "Alt+" in key and "Arrow" not in key
    return is_access_key or (key.endswith(("Delete", "#")) and not (control and control.role == "textbox"))
