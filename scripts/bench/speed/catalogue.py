"""A shop's catalogue of any size, made from a seed, and a model that answers at once. Both are served on loopback."""

import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bench import apps

LABEL = "Add one"
WIDGET = f"""<p><button onclick="tally.textContent = 'Tally is ' + ++tally.dataset.n">{LABEL}</button></p>
<p id="tally" data-n="0">Tally is 0</p>"""
ROWS_A_PAGE = 20


@dataclass(frozen=True)
class Catalogue:
    url: str  # all rows on one page
    paged_url: str  # the first rows, in pages with a link to the next
    rows: list[tuple[str, str]]  # each product's name and price
    listed: int  # how many rows those pages have
    model: str  # the host of a model that knows the price of `sought`

    @property
    def sought(self) -> tuple[str, str]:
        return self.rows[len(self.rows) * 3 // 4]

    @property
    def task(self) -> str:
        return f"What is the price of the {self.sought[0]}?"


def _page(rows: list[tuple[str, str]], above: str = "", below: str = "") -> bytes:
    cells = "".join(
        f'<tr><td><a href="#{at}">{name}</a><td>{price}<td><button>Keep</button>'
        for at, (name, price) in enumerate(rows)
    )
    table = f"<table><thead><tr><th>Name<th>Price<th>Action<tbody>{cells}</table>"
    return f"<!doctype html><title>Catalogue</title><h1>Catalogue</h1>{above}{table}{below}".encode()


def _rows(count: int, seed: int) -> list[tuple[str, str]]:
    draw = random.Random(seed)

    def word() -> str:
        return "".join(draw.choice("bdfgklmnprstv") + draw.choice("aeiou") for _ in range(4))

    return [(f"{word().title()} {word()}", f"{draw.randrange(100, 99_999) / 100:.2f}") for _ in range(count)]


@contextmanager
def serve(count: int, seed: int) -> Iterator[Catalogue]:
    rows, pages = _rows(count, seed), max(count // 100, 2)
    bodies = {"/all": _page(rows, WIDGET)}
    for number in range(1, pages + 1):
        onward = f'<nav><a rel=next href="/page/{number + 1}">Next</a></nav>' if number < pages else ""
        bodies[f"/page/{number}"] = _page(rows[(number - 1) * ROWS_A_PAGE : number * ROWS_A_PAGE], below=onward)

    class Handler(apps.FileHandler):
        def do_GET(self) -> None:
            self.send_html(bodies.get(self.path, b"{}"))

        def do_POST(self) -> None:
            """As Ollama answers: about the model, or with a plan, a move, or no more items."""
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            name, price = catalogue.sought
            plan = {"steps": [{"kind": "answer", "thing": name, "action": "price", "value": ""}]}
            replies = {'"steps"': plan, '"choice"': {"choice": "answer", "value": price}, "": {"items": []}}
            said = next(it for key, it in replies.items() if key in json.dumps(asked.get("format")))
            reply = {"message": {"role": "assistant", "content": json.dumps(said)}, "done": True, "done_reason": "stop"}
            about = {"capabilities": ["completion"], "model_info": {"llama.context_length": 8192}}
            self.send_html(json.dumps(about if self.path == "/api/show" else reply).encode() + b"\n")

    with apps.serve(Handler) as base:
        catalogue = Catalogue(f"{base}/all", f"{base}/page/1", rows, min(pages * ROWS_A_PAGE, count), base)
        yield catalogue
