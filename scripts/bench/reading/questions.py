"""Questions about long real pages: is the passage in the ranked view, is the answer right, and what did it cost?

The baseline gives the model every chunk and takes the first value. Its tokens are counted for every page.
Needs Debian's python3-doc, sqlite3-doc, git-doc and debian-reference-de, -ja and -zh-cn.
"""

import asyncio
import json
import re
import statistics
import tomllib
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from bench import apps
from bench.runner.command import add_model_arguments, results_file
from bench.runner.results import Episode, record_episodes
from bench.tokenizer import count_tokens
from kitfox.cli.shared import asker, load_settings, say
from kitfox.setup import prepared
from kitfox_core.model import Completion, Message, Model, Request, connect
from kitfox_core.settings import Settings
from kitfox_core.terms import plain
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.reading.chunks import Chunker
from kitfox_servers.reading.document import Document
from kitfox_servers.reading.prompts import reply_format, values_prompt
from kitfox_servers.reading.reader import Reader
from kitfox_servers.reading.schema import Schema, parse_schema

QUESTIONS = {it["ask"]: it for it in tomllib.loads(Path(__file__).with_name("questions.toml").read_text())["question"]}
_SHORT_PAGE = 6500  # tokens; the baseline is run on pages up to this


class WholePromptMeter:
    """Counts whole prompts, with whatever the server had cached."""

    def __init__(self, model: Model) -> None:
        self.computed, complete = 0, model.complete

        async def metered(request: Request) -> Completion:
            reply = await complete(request)
            self.computed += reply.usage.prompt_tokens
            return reply

        model.complete = metered  # type: ignore[method-assign]


def _schema(ask: str) -> Schema:
    return parse_schema({"type": "object", "properties": {"answer": {"type": ["string", "null"], "description": ask}}})


def _every_chunk(settings: Settings, document: Document, ask: str) -> list[list[Message]]:
    chunks = Chunker(document.blocks, settings.chunking.chunk_tokens, settings.chunking.overlap_tokens).in_order()
    return [values_prompt(_schema(ask).fields, chunk.text) for chunk in chunks]


async def _baseline(model: Model, prompts: list[list[Message]], ask: str) -> str:
    schema = reply_format(_schema(ask))
    replies = [(await model.complete(Request(prompt, 120, schema=schema))).text for prompt in prompts]
    return next((found[1] for reply in replies if (found := re.search(r':\s*"([^"]+)', reply))), "")


async def _answer(reader: Reader, document: Document, ask: str, tool: str) -> str:
    if tool == "extract":
        return str(json.loads((await reader.extract(document, _schema(ask))).text)["data"]["answer"] or "")
    answer, cited, _ = (await reader.summarize(document, ask)).text.partition("From the page:")
    return answer.strip() if cited else ""


async def _ranked_views(browser: Browsing, base: str, questions: list[dict[str, Any]]) -> None:
    hits, asked = 0, [question for question in questions if "passage" in question]
    for question in asked:
        tab = (await browser.open_tab(f"{base}/{question['page']}")).meta["tab_id"]
        view = (await browser.read(tab, "text", question["ask"], 0)).text
        hits += plain(question["passage"]) in plain(view)
        await browser.close([browser.tabs.get(tab)])
    print(f"Passage in the ranked view: {hits} of {len(asked)}")


def _report(episodes: list[Episode], costs: dict[str, int]) -> None:
    answerable = [episode for episode in episodes if "answer" in QUESTIONS[episode.name]]
    others = [episode for episode in episodes if episode not in answerable]
    print(f"Right: {sum(episode.success for episode in answerable)} of {len(answerable)}")
    print(f"Invented: {sum(not episode.success for episode in others)} of {len(others)} without an answer")
    print(f"Prompt tokens, median: {statistics.median(episode.computed for episode in episodes):,.0f}")
    print(f"The baseline's, median: {statistics.median(costs[episode.name] for episode in episodes):,.0f}")
    print(f"Share of the baseline's, median: {statistics.median(e.computed / costs[e.name] for e in episodes):.3f}")
    print(f"Seconds, median: {statistics.median(episode.seconds for episode in episodes):.1f}")


async def _long_table(browser: Browsing, reader: Reader, meter: WholePromptMeter) -> None:
    rows = [{"part": f"Bolt {number % 250}-{number // 250}", "price": number + 0.5} for number in range(500)]
    cells = "".join(f"<tr><td>{row['part']}<td>${row['price']:.2f}" for row in rows)
    with apps.one_page(f"<title>Parts</title><table><tr><th>Part<th>Price{cells}</table>") as url:
        before, wanted = meter.computed, parse_schema([{"part": "string", "price": "number"}])
        data = json.loads((await reader.extract(await browser.fetch_document(url), wanted)).text)["data"]
    print(f"A 500-row table, each row once and in order: {data == rows}, for {meter.computed - before} prompt tokens")


async def _measure(args: Namespace, settings: Settings) -> None:
    settings.reading.deadline_seconds = 3600
    model, browser = connect(settings.model), Browsing(settings)
    meter, reader = WholePromptMeter(model), Reader(settings, model)
    asks = [ask for ask in QUESTIONS if not args.only or any(words in ask for words in args.only)]
    try:
        with apps.folder(Path("/usr/share")) as base:
            pages = {QUESTIONS[ask]["page"] for ask in asks}
            documents = {page: await browser.fetch_document(f"{base}/{page}") for page in pages}
            await _ranked_views(browser, base, [QUESTIONS[ask] for ask in asks])
        await _long_table(browser, reader, meter)
    finally:
        await browser.tabs.stop()
    prompts = {ask: _every_chunk(settings, documents[QUESTIONS[ask]["page"]], ask) for ask in asks}
    costs = {ask: sum(count_tokens(part.content) for prompt in prompts[ask] for part in prompt) for ask in asks}

    async def play(episode: Episode) -> None:
        ask, question = episode.name, QUESTIONS[episode.name]
        if args.baseline:
            episode.answer = await _baseline(model, prompts[ask], ask)
        else:
            episode.answer = await _answer(reader, documents[question["page"]], ask, args.tool)
        episode.success = bool(re.search(question.get("answer", "^$"), episode.answer, re.I))

    asks = [ask for ask in asks if not args.baseline or costs[ask] <= _SHORT_PAGE]
    _report(await record_episodes(asks, play, meter, results_file(args, settings, f"reading-{args.tool}")), costs)


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--tool", choices=["extract", "summarize"], default="extract")


def run(args: Namespace) -> None:
    settings = load_settings(args).settings
    with prepared(settings, asker(args), say):
        asyncio.run(_measure(args, settings))
