"""Tells which clicks and keys look hard to undo, and says exactly what they would do."""

import re
from urllib.parse import urlsplit

from kitfox_core import sites
from kitfox_core.text import shorten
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
_FIELDS = ("textbox", "select", "checkbox", "radio", "file", "slider")
_NEAR = 5  # lines
Forms = set[tuple[str, int]]  # each by its document and number


def is_risky(text: str) -> bool:
    return bool(_RISKY.search(text))


def _form(page: Snapshot, control: Control) -> list[Control]:
    own = (control.document, control.form)
    return [other for other in page.controls if (other.document, other.form) == own] if control.form else []


def _around(page: Snapshot, control: Control) -> str:
    at = next((at for at, line in enumerate(page.lines) if any(it.key == control.key for it in line.controls)), 0)
    return " ".join(line.plain for line in page.lines[max(at - _NEAR, 0) : at + 1])


def _is_risky_form(page: Snapshot, control: Control, harmless: Forms) -> bool:
    """A POST counts, unless the form's structure shows a search or a login. Words can only add to that."""
    if is_risky(re.sub(r"\W|_", " ", urlsplit(control.action).path.rpartition("/")[2])):
        return True
    if control.method != "post":
        return False
    pays = any(_PAYMENT.search(other.label) for other in _form(page, control) if other.role in _FIELDS)
    return pays or (control.document, control.form) not in harmless


def _sending(page: Snapshot, control: Control) -> str:
    filled = [
        f'{shorten(it.label, 30)} = "{shorten(it.value, 120)}"' if it.value else shorten(it.label, 30)
        for it in _form(page, control)
        if it.role in _FIELDS and (it.value or "checked" in it.state)
    ]
    row = f" ({shorten(', '.join(control.context), 80)})" if control.context else ""
    sent = f", sending {', '.join(filled[:12])}{' and more' * (len(filled) > 12)}" if filled else ""
    place = sites.origin_of(control.action)
    return row + sent + (f" to {place}" if place and place != sites.origin_of(page.url) else "")


def of_click(page: Snapshot, control: Control, harmless: Forms) -> str:
    """The action in words if it looks hard to undo, else nothing. A plain link never does."""
    if (control.href and not control.method) or control.role in (*_FIELDS, "tab") or "collapsed" in control.state:
        return ""
    # A card's or a scripted link's label may be any text, so only its start counts.
    label = control.label if control.role == "button" or len(control.label) < 30 else control.label[:20]
    is_harmless = _HARMLESS.match(label) and not re.search(r"\b(and|then)\b|&", label)
    risky = (is_risky(label) and not is_harmless) or control.method in ("delete", "put", "patch")
    risky = risky or (control.submits and _is_risky_form(page, control, harmless))
    if not risky and _AGREES.match(label):
        risky = is_risky(near := _around(page, control)) or bool(_MONEY.search(near))
    return f'click "{shorten(control.label, 80)}"{_sending(page, control)}' if risky else ""


def of_enter(page: Snapshot, control: Control, key: str, harmless: Forms) -> str:
    """The same for Enter or Space on the control that has the focus."""
    if control.role not in _FIELDS:
        return of_click(page, control, harmless)
    if key.endswith("Space"):
        return ""
    buttons = [other for other in _form(page, control) if other.submits or other.role == "button"]
    if button := next((other for other in buttons if other.submits), None):
        risky = bool(of_click(page, button, harmless))
    else:
        risky = bool(control.form) and _is_risky_form(page, control, harmless)
        risky = risky or control.type == "multiline" or bool(_MESSAGE.search(control.label))
        risky = risky or any(is_risky(other.label) for other in buttons)
    via = f' for "{shorten(button.label, 60)}"' if button else ""
    return f'press {key} in "{shorten(control.label, 60)}"{via}{_sending(page, control)}' if risky else ""


def of_key(page: Snapshot, control: Control | None, key: str, harmless: Forms) -> str:
    if control and key.endswith(("Enter", "Space")):
        return of_enter(page, control, key, harmless)
    is_access_key = "Alt+" in key and "Arrow" not in key
    deletes = key.endswith(("Delete", "#")) and not (control and control.role == "textbox")
    return f"press {key}" if is_access_key or deletes else ""
