"""Stands in for the browser server on pages that are only text, tables, links and forms.

It is for tests of the loop's logic, which then start no renderer. It runs no script and asks for no approval. The same
tests run in a real browser where KITFOX_TEST_ENGINES is set.
"""

import asyncio
from itertools import count
from urllib.error import HTTPError
from urllib.parse import quote, urlencode, urljoin, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, build_opener
from uuid import uuid4

from lxml import html

from kitfox.tools.toolbox import Output

CONTROLS = ("a", "button", "input", "select")
BLOCKS = ("body", "div", "form", "nav", "p", "table", "tr", "h1", "h2", "h3", "hr")
INLINE = ("label", "span", "td", "th", "option")


class NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *args):
        return None


def fetch(url, body=None):
    """The address, status and text of the last response, and the status of the first."""
    assert urlsplit(url).hostname == "127.0.0.1"
    try:
        response = build_opener(ProxyHandler({}), NoRedirects).open(quote(url, safe=":/?=&%"), body)
    except HTTPError as error:
        response = error
    with response:
        if location := response.headers.get("Location"):
            return *fetch(urljoin(url, location))[:3], response.status
        return url, response.status, response.read().decode(), response.status


def above(element, *tags):
    return next(element.iterancestors(*tags), None)


def own_text(element, text):
    """A label's words belong to its field."""
    return [text.strip()] if text and text.strip() and element.tag != "label" else []


def parts_of(element):
    """Its texts and controls in their order."""
    if element.tag in CONTROLS:
        return [element]
    parts = own_text(element, element.text)
    for child in element:
        parts += parts_of(child) + own_text(element, child.tail)
    return parts


def label_of(control):
    if control.tag in ("a", "button"):
        return control.text_content().strip()
    return "".join(above(control, "label").xpath("text()")).strip()


def caption_of(control):
    """Of the smallest box around it that has words of its own: the first, and the two nearest."""
    for box in control.iterancestors():
        parts = parts_of(box)
        if len(parts) >= 14 or box.tag == "html":
            break
        before = [it for it in parts[: parts.index(control)] if isinstance(it, str)]
        if near := [*before[:-2][:1], *before[-2:]] or [it for it in parts if isinstance(it, str)][:2]:
            return [it[:120] for it in near]
    return []


class Document:
    def __init__(self, url, status, text, refs):
        self.url, self.status, self.root = url, status, html.document_fromstring(f"<html>{text or '<p>'}")
        self.title, self.body = self.root.findtext(".//title", ""), self.root.body
        if strange := {it.tag for it in self.body.iter()} - {*CONTROLS, *BLOCKS, *INLINE}:
            raise AssertionError(f"A page with {strange} needs a real browser.")
        self.id = uuid4().hex
        self.refs = {control: f"e{next(refs)}" for control in self.body.iter(*CONTROLS)}
        self.rows = list(dict.fromkeys(row for it in self.refs if (row := above(it, "tr")) is not None))

    def facts(self, control):
        form, row, href = above(control, "form"), above(control, "tr"), control.get("href")
        facts = {"ref": self.refs[control], "label": label_of(control)}
        if control.tag == "a":
            facts |= {"role": "link", "href": urljoin(self.url, href), "is_next": control.get("rel") == "next"}
        elif control.tag == "button":
            facts |= {"role": "button", "submits": form is not None}
        elif control.tag == "select":
            facts |= {"role": "select", "value": control.value, "options": control.value_options}
        elif control.type == "checkbox":
            facts |= {"role": "checkbox", "state": ["checked"] if control.checked else []}
        else:
            facts |= {"role": "textbox", "value": control.value, "type": control.type}
        if form is not None:
            facts |= {"form": self.root.forms.index(form) + 1, "method": form.method.lower()}
        if above(control, "nav") is not None:
            facts |= {"region": "navigation", "leads": True}
        facts["heading"] = control.xpath("string((preceding::h1 | preceding::h2 | preceding::h3)[last()])")
        facts["caption"] = [] if href else caption_of(control)
        facts["record"] = 0 if row is None else self.rows.index(row) + 1
        return {name: it for name, it in facts.items() if it}

    def words(self, part):
        """As a line's text has it, and as a view does."""
        if isinstance(part, str):
            return part, part
        facts = self.facts(part)
        label, value, role = facts["label"], facts.get("value"), facts["role"]
        about = ", ".join([f'{role}: "{value}"' if value else role, *facts.get("state", [])])
        if others := [it for it in facts.get("options", []) if it != value]:
            about += f"; or {', '.join(others)}"
        shown = label if role in ("link", "button") else f"{label} ({about})"
        return f"{label}: {value}" if value else label, f"[{facts['ref']}] {shown}"

    def line(self, box, parts):
        texts, shown = zip(*map(self.words, parts), strict=True)
        text, view = ((" | " if box.tag == "tr" else " ").join(each) for each in (texts, shown))
        heading = int(box.tag[1]) if box.tag in ("h1", "h2", "h3") else 0
        region = "navigation" if box.xpath("ancestor-or-self::nav") else ""
        return [text, heading, region, box.find("th") is not None, "" if view == text else view]

    def lines(self, box):
        """A row of a table is one, and so is what stands between two blocks."""
        if box.tag == "tr":
            yield self.line(box, parts_of(box))
            return
        parts = own_text(box, box.text)
        for child in box:
            if child.tag in BLOCKS:
                yield from [self.line(box, parts)] if parts else []
                yield from self.lines(child)
                parts = own_text(box, child.tail)
            else:
                parts += parts_of(child) + own_text(box, child.tail)
        yield from [self.line(box, parts)] if parts else []

    def record(self, number, row):
        cells = [self.words(it)[0] for it in parts_of(row) if isinstance(it, str) or it.tag == "a"]
        return {"id": number, "text": " | ".join(cells), "header": False}

    def outline(self):
        records = [self.record(number, row) for number, row in enumerate(self.rows, 1)]
        errors = [it.text_content() for it in self.root.find_class("error")]
        found = {"document": self.id, "controls": list(map(self.facts, self.refs)), "records": records}
        return found | {"lines": list(self.lines(self.body)), "errors": errors}


class Tab:
    """Its methods are the server's tools."""

    def __init__(self, tab_id):
        self.id, self._refs, self.page = tab_id, count(1), None

    def _reply(self, text="", **meta):
        page = self.page
        return Output(text, meta={"tab_id": self.id, "url": page.url, "title": page.title} | meta)

    def _changes(self, has_changed, text="Done.", **meta):
        controls = self.page.outline()["controls"]
        return self._reply(text, **{"kind": "changes", "changed": has_changed, "controls": controls} | meta)

    def _load(self, url, body=None):
        *arrived, status = fetch(url, body)
        self.page = page = Document(*arrived, self._refs)
        meta = {"kind": "view", "navigated": True}
        if page.status >= 400:
            meta |= {"status": page.status, "problem": f"The site answered HTTP {page.status}."}
        if body is not None:
            write = {"method": "POST", "path": urlsplit(url).path, "status": status, "is_own": True, "repeats": False}
            meta["writes"] = [write]
        lines = (line[4] or line[0] for line in page.lines(page.body))
        return self._changes(True, "\n".join([f"{page.title} | {page.url}", *lines]), **meta)

    def _control(self, ref):
        [control] = [it for it, own in self.page.refs.items() if own == ref]
        assert not any(name.startswith("on") for name in control.attrib), "A script needs a real browser."
        return control

    def navigate(self, url):
        return self._load(self.page.url if url == "reload" else url)

    def outline(self):
        refusal = {"status": self.page.status, "retry_after": None, "is_page": True}
        return self._reply(outline=self.page.outline(), refusal=refusal if self.page.status >= 400 else None)

    def click(self, ref):
        control = self._control(ref)
        if control.tag == "a":
            return self._load(urljoin(self.page.url, control.get("href")))
        if control.tag == "input":
            control.checked = not control.checked
            return self._changes(True)
        if (form := above(control, "form")) is None:
            return self._changes(False)
        assert form.method == "POST"
        own = [(control.get("name"), control.get("value"))] if control.get("name") else []
        return self._load(urljoin(self.page.url, form.get("action")), urlencode([*form.form_values(), *own]).encode())

    def type_into(self, ref, text):
        self._control(ref).value = text
        return self._changes(True)

    def select_option(self, ref, value):
        return self.type_into(ref, value)

    def scroll(self):
        return self._changes(False, "This is the end of the page. Nothing new.")

    def describe(self, ref):
        return Output("")

    def wait_for_writes(self):
        return Output("")

    def login_of(self):
        return Output("", meta={"profile": "", "has_cookies": False})


class PaperBrowser:
    def __init__(self):
        self._tabs, self._numbers = {}, count(1)

    def _open(self, prefix):
        tab = Tab(f"{prefix}{next(self._numbers)}")
        self._tabs[tab.id] = tab
        return tab

    def _call(self, name, tab_id="", **arguments):
        match name:
            case "open_tab":
                return self._open("t").navigate(**arguments)
            case "open_scout":
                return Output("", meta={"scout": self._open("s").id})
            case "close_tab" | "close_all_tabs" | "list_tabs" | "is_private":
                return Output("")
        return getattr(self._tabs[tab_id], name)(**arguments)

    async def call(self, name, arguments, progress=None, consents=None):
        """In the place of `Toolbox.call`."""
        return await asyncio.to_thread(self._call, name, **arguments)
