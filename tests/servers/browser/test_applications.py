"""Real applications driven through the tools alone, and the kinds of fault that they show."""

import asyncio
import json
import re
from contextlib import ExitStack

import httpx2
import pytest
from bench import apps

from support.driver import find_ref

KITCHEN = "====== Kitchen ======\nThe kettle is descaled on Mondays.\n\n===== Rota =====\n  * Ana\n  * Bo\n\n" + (
    'Wipe the "cold" shelf first.\\\\ ' * 9 + "\n\nLast line."
)
PROSE = "".join(f"<p>Paragraph {number} of the article.</p>" for number in range(50))
LINKS = "".join(f"<li><a href='#s{number}'>Part {number}</a>" for number in range(20))
SEARCH = "<form><input aria-label='Find'><button>Go</button></form>"


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(application):
            try:
                return stack.enter_context(application)
            except apps.MissingPackage as missing:
                pytest.skip(str(missing))

        yield start


def whole_text(view):
    return json.loads(re.search(r'^Whole text of .*?: (".*")$', view, re.MULTILINE)[1])


async def test_python_documentation_is_searched_and_a_result_followed(web, serve):
    first = (await web.visit(serve(apps.python_docs()) + "/library/json.html")).text
    assert first.count("Quick search") == 1
    assert "JSON (JavaScript Object Notation)" in first
    await web.type("Quick search", "lru_cache", submit=True)
    await web.read_until("functools.lru_cache (Python function")
    reply = await web.click("functools.lru_cache")
    assert "Decorator to wrap a function with a memoizing callable" in reply.text


async def test_wiki_page_is_edited_and_the_edit_found(web, serve):
    wiki = serve(apps.dokuwiki({"kitchen": KITCHEN}))
    await web.visit(f"{wiki.url}/doku.php?id=kitchen")
    await web.click("Log In")
    await web.type("Username", wiki.user)
    assert "Logged in as" in (await web.type("Password", wiki.password, submit=True)).text
    editor = (await web.click("Edit this page")).text
    edited = whole_text(editor) + "\n\nThe zeppelin mug is Bo's."
    await web.type("wikitext", edited)
    assert "The zeppelin mug" in (await web.click(find_ref(editor, "Save"))).text
    assert wiki.source("kitchen") == KITCHEN + "\n\nThe zeppelin mug is Bo's."
    async with asyncio.timeout(30):  # the wiki indexes a page in the background, after showing it
        while "Hits" not in (found := await web.type("Search (textbox", "zeppelin", submit=True)).text:
            await asyncio.sleep(0.2)
    assert "The zeppelin mug" in found.text
    assert web.never_told(wiki.password)


def test_wiki_starts_indexed_and_closed_to_anonymous_edits(serve):
    wiki = serve(apps.dokuwiki({"team:kitchen": KITCHEN}))
    with httpx2.Client(base_url=wiki.url, trust_env=False, timeout=30) as client:
        assert "id=team:kitchen" in client.get("/doku.php?do=search&id=start&q=kettle").text
        assert "This page is read only" in client.get("/doku.php?do=edit&id=team:kitchen").text
    assert wiki.source("absent") == ""


def test_missing_package_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(apps, "PYTHON_DOCS", tmp_path)
    with pytest.raises(apps.MissingPackage, match="python3-doc"), apps.python_docs():
        pass


def test_search_engine_ranks_and_quotes():
    documents = [
        ("Owls", "/owls", "Owls eat mice."),
        ("Foxes", "/foxes", "Words before. " * 40 + "Foxes eat voles. " + "Words after. " * 40),
        ("Moss", "/moss", "It grows."),
    ]
    with apps.search_engine(documents) as url, httpx2.Client(base_url=url, trust_env=False) as client:
        results = client.get("/search?q=foxes+eat+voles&format=json").json()["results"]
        assert client.get("/search?q=&format=json").status_code == 400
    assert [result["url"] for result in results] == ["/foxes", "/owls"]
    assert "Foxes eat voles." in results[0]["content"]
    assert len(results[0]["content"]) < 250


@pytest.mark.parametrize("top", [SEARCH, f"{SEARCH}<ul>{LINKS}</ul>"], ids=["short bar", "long bar"])
async def test_repeated_search_box_leads_once(web, top):
    view = (await web.open(f"<nav>{top}</nav><main>{PROSE}</main><nav><ul>{LINKS}</ul>{SEARCH}</nav>")).text
    assert view[: view.index("Paragraph 0")].count("Find (textbox)") == 1


async def test_long_contents_inside_the_main_landmark_follow_the_text(web):
    view = (await web.open(f"<main><h1>Guide</h1><div id='page-toc'><ul>{LINKS}</ul></div>{PROSE}</main>")).text
    assert "Part 0" not in view[: view.index("Paragraph 0")]
    assert await web.ref("Part 19")


async def test_labels_carry_no_shortcuts_or_file_types_and_void_links_no_ref(web):
    view = await web.open(
        "<p><button accesskey=b title='Bold [B]'>*</button><p><button title='Note [1]'>*</button>"
        "<p><img src='larger.gif?v=2' width=20 height=20 onclick='did(1)'><p>Home <a href=''></a>"
    )
    assert re.findall(r"\[e\d+\] ?(.*)", view.text) == ["Bold", "Note [1]", "larger"]


async def test_twin_buttons_are_told_apart_by_their_tooltips(web):
    await web.open(
        "".join(f"<p>Text<p><button title={name} onclick='did(title)'>Edit</button>" for name in ("Rota", "Rules"))
    )
    await web.click("Edit: Rules")
    await web.saw("Rules")


async def test_text_area_is_read_exactly_and_typing_is_not_echoed(web):
    view = (await web.open(f"<textarea aria-label=Body>{KITCHEN}</textarea><p><button>Save</button>")).text
    assert whole_text(view) == KITCHEN
    assert view.index("Save") < view.index("Whole text")
    reply = await web.type("Body", KITCHEN + " More.")
    assert reply.meta["changed"]
    assert reply.text.endswith("The field holds the new text.")
    assert whole_text(await web.read()) == KITCHEN + " More."


@pytest.mark.parametrize("text", ["* one\n  * two", "one\n\ntwo.\n"])
async def test_text_area_that_continues_lists_gets_the_text_unchanged(web, text):
    await web.open("""<textarea aria-label=Body onkeydown="if (event.key === 'Enter') {
        event.preventDefault(); this.setRangeText('\\n* ', selectionStart, selectionEnd, 'end') }">Old</textarea>""")
    await web.type("Body", text)
    assert whole_text(await web.read()) == text


async def test_lone_field_is_named_by_its_search_button_and_not_by_the_text_beside_it(web):
    view = await web.open("<p>Open tickets <form style='display:inline'><input name=q><button>Search</button></form>")
    assert "Search (textbox)" in view.text
