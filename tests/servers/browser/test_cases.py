"""Runs cases/: awkward but ordinary pages. NAME.html is opened, and NAME.toml holds the steps and further pages."""

import re
import time
import tomllib
from pathlib import Path

import pytest

from support.driver import DID, find_ref, pdf, until
from support.site import Page

CASES = Path(__file__).with_name("cases")
ON_EVERY_ENGINE = {
    "combobox-custom",
    "contenteditable",
    "dialogs",
    "iframe-cross-origin",
    "late-result",
    "new-tab-link",
}
NEED_HOOKS = {"listener-plain", "shadow-closed"}


def serve(web, name, spec):
    text = spec.get("body", "").replace("{{OTHER}}", f"{web.other.url}/").replace("{{SELF}}", f"{web.site.url}/")
    body = pdf(*spec["pdf"]) if "pdf" in spec else text.encode(spec.get("encoding", "utf-8"))

    def stream():
        while True:
            yield body
            time.sleep(spec["repeat"])

    options = {key: spec[key] for key in ("status", "type", "headers", "delay") if key in spec}
    web.add("/" + name.removeprefix("index"), lambda _: Page(stream() if "repeat" in spec else body, **options))


def deeds(web):
    posts = [seen for seen in web.site.seen if seen.method == "POST"]
    return web.did + [f"POST {seen.path[1:]} {seen.body.decode()}" for seen in posts]


async def run(web, step, remembered):
    (verb, value), last = next(iter(step.items())), web.replies[-1]
    error, text, near = None if "may_fail" in step else False, step.get("text", ""), step.get("near", "")
    match verb:
        case "click" if error is None and not find_ref(await web.read(), value):
            pass
        case "click":
            await web.click(value, near, error)
        case "type":
            await web.type(value, text, error, submit="submit" in step)
        case "select":
            await web.select(value, text, error)
        case "navigate":
            await web.do("navigate", error, url=f"{web.site.url}/{value}")
        case "dialog":
            await web.do("answer_dialog", error, accept=value, text=text)
        case "switch":
            [web.tab] = re.findall(r"new tab_id: (t\d+)", last.text)
        case "remember":
            remembered.append(await web.ref(value, near))
        case "click_remembered":
            await web.do("click", error, ref=remembered[-1])
        case "scroll":
            for _ in range(15):
                if find_ref((await web.do("scroll")).text, value):
                    return
            pytest.fail(f"{value} was not reached")
        case "saw":
            await until(lambda: value in deeds(web), 5)
        case "not_saw":
            assert value not in deeds(web)
        case "shows":
            assert value in await web.read()
        case "hides":
            await web.read()
            assert web.never_told(value)
        case "says":
            assert re.search(value, last.text, re.I)
        case "refused":
            assert (last.error and re.search(value, last.text, re.I)) or step.get("unless_saw") in deeds(web)
        case _:
            pytest.fail(f"unknown step {verb}")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(path.stem, marks=[pytest.mark.every_engine] * (path.stem in ON_EVERY_ENGINE))
        for path in sorted(CASES.glob("*.toml"))
    ],
)
async def test_case(web, name, request):
    if name in NEED_HOOKS:
        request.getfixturevalue("hooked")
    case = tomllib.loads((CASES / f"{name}.toml").read_text("utf-8"))
    pages = case.get("pages", {}) | {"did.js": {"body": DID, "type": "text/javascript"}}
    pages.setdefault("index", {})["body"] = (CASES / f"{name}.html").read_text("utf-8")
    for path, spec in pages.items():
        serve(web, path, spec)
    await web.visit(web.site.url)
    remembered = []
    for step in case["steps"]:
        await run(web, step, remembered)
