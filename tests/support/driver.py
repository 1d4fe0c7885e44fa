"""Drives the browser tools as a model would: it knows an element only by its label in a reply."""

import asyncio
import re
import zlib

from support.site import Page

CONTROL = re.compile(r"\[(e\d+)\] *(.*?)(?=\[e\d+\]|$)")
DID = """{const send = fetch.bind(window), url = new URL('/did?what=', location).href;
window.did = what => { send(url + encodeURIComponent(what)).then(reply => reply.text()) }}"""


def html(body):
    """A page whose scripts can tell the server what really happened, with `did(text)`."""
    return f"<!doctype html><title>Test</title><script>{DID}</script><body>{body}"


def pdf(*pages):
    """A PDF with one line of text on each page. An empty line makes a page with only a drawing."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    parts = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for text in pages:
        ink = zlib.compress((f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET" if text else "9 9 99 99 re f").encode())
        parts.append(b"<</Type/Page/Parent 2 0 R/Resources<</Font<</F1 3 0 R>>>>/Contents %d 0 R>>" % (len(parts) + 2))
        parts.append(b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(ink), ink))
    data, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(parts) + 1)
    for number, part in enumerate(parts, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%b\nendobj\n" % (number, part)
    return data + table + b"trailer<</Root 1 0 R/Size %d>>\nstartxref\n%d\n%%%%EOF\n" % (len(parts) + 1, len(data))


def find_ref(view, label, near=""):
    """The ref with this label; of several, the one that follows `near` most closely on its line or the next."""
    lines, found = view.splitlines(), []
    for row, line in enumerate(lines):
        for match in CONTROL.finditer(line):
            before = "\n".join([*lines[max(row - 1, 0) : row], line[: match.start()]])
            if label in match[2] and near in before:
                found.append((len(before) - before.rfind(near), not match[2].startswith(label), row, match[1]))
    return min(found)[-1] if found else None


async def until(condition, seconds=15):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.02)


class Driver:
    """One test's use of the tools. `site` and `other` are different sites, and `{{OTHER}}` is the second's URL."""

    def __init__(self, tools, site, other):
        self.tools, self.site, self.other = tools, site, other
        self.tab, self.replies = "", []
        for each in (site, other):
            each.add("/did", Page(type="text/plain"))

    @property
    def did(self):
        return [seen.query.get("what", "") for site in (self.site, self.other) for seen in site.requests("/did")]

    async def saw(self, *deeds):
        await until(lambda: len(self.did) >= len(deeds), 5)
        assert self.did == list(deeds)

    def add(self, path, page):
        """Serve a page on both sites, and return its URL on the first."""
        if isinstance(page, str):
            page = html(page.replace("{{OTHER}}", self.other.url))
        self.other.add(path, page)
        return self.site.add(path, page)

    async def call(self, tool, error=False, **arguments):
        """`error` is whether the call must fail, or None for either. Pytest shows the exchange on a failure."""
        reply = await asyncio.wait_for(self.tools.call(tool, arguments), 90)
        print(f">>> {tool} {arguments}\n{reply.text[:1500]}")
        self.replies.append(reply)
        assert error is None or reply.error == error, reply.text
        assert "failed unexpectedly" not in reply.text
        return reply

    async def do(self, tool, error=False, **arguments):
        return await self.call(tool, error, tab_id=self.tab, **arguments)

    async def visit(self, url):
        reply = await self.call("open_tab", url=url)
        self.tab = reply.meta["tab_id"]
        return reply

    async def open(self, page):
        return await self.visit(self.add("/", page))

    async def read(self, **arguments):
        return (await self.do("read_tab", **arguments)).text

    async def read_until(self, text):
        """Look again until some reply has held the text."""
        async with asyncio.timeout(15):
            while self.never_told(text):
                await self.read()

    async def ref(self, label, near=""):
        if re.fullmatch(r"e\d+", label):
            return label
        ref = find_ref(await self.read(), label, near) or find_ref(await self.read(query=near or label), label, near)
        assert ref, f"no ref is labelled {label!r}"
        return ref

    async def click(self, label, near="", error=False):
        return await self.do("click", error, ref=await self.ref(label, near))

    async def type(self, label, text, error=False, **arguments):
        return await self.do("type_into", error, ref=await self.ref(label), text=text, **arguments)

    async def select(self, label, value, error=False):
        return await self.do("select_option", error, ref=await self.ref(label), value=value)

    def never_told(self, text):
        return not any(text in f"{reply.text} {reply.meta}" for reply in self.replies)
