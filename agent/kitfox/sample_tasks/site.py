"""A small office application on loopback: orders in a paged list, customers, and a page of settings. All is made up."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

Records = dict[str, dict[str, str]]  # the fields of each record, by its path

_ORDERS = """\
Garden bench|Norrby|Packed
Desk lamp|Halden|Pending
Oak shelf|Norrby|Pending
Wool rug|Halden|Shipped
Wall clock|Tessin|Pending
Coat rack|Halden|Pending
Floor mirror|Tessin|Shipped
Step stool|Halden|Pending"""
_CUSTOMERS = {"Halden": ("555 0141", "Bergen"), "Norrby": ("555 0152", "Uppsala"), "Tessin": ("555 0163", "Lugano")}
_STATUSES = ("Pending", "Packed", "Shipped")
_PAGE_SIZE = 5
_NAVIGATION = "<nav><a href=/orders>Orders</a> <a href=/customers>Customers</a> <a href=/settings>Settings</a></nav>"


def fresh_records() -> Records:
    orders = (dict(zip(("Item", "Customer", "Status"), it.split("|"), strict=True)) for it in _ORDERS.splitlines())
    customers = ({"Name": name, "Phone": phone, "City": city} for name, (phone, city) in _CUSTOMERS.items())
    return {
        **{f"/orders/{number}": fields for number, fields in enumerate(orders, 1)},
        **{f"/customers/{number}": fields for number, fields in enumerate(customers, 1)},
        "/settings": {"Daily summary": "on", "Low stock alerts": "off", "Sounds": "off"},
    }


def _field(name: str, value: str) -> str:
    if name == "Status":
        options = "".join(f"<option{' selected' if it == value else ''}>{it}" for it in _STATUSES)
        return f'<label>{name} <select name="{name}">{options}</select></label>'
    if value in ("on", "off"):
        return f'<label><input type=checkbox name="{name}"{" checked" if value == "on" else ""}> {name}</label>'
    return f'<label>{name} <input name="{name}" value="{escape(value)}"></label>'


def _form(path: str, fields: dict[str, str]) -> tuple[str, str]:
    title = "Settings" if path == "/settings" else next(iter(fields.values()))
    return (
        title,
        f"<form method=post>{''.join(f'<p>{_field(*it)}' for it in fields.items())}<p><button>Save</button></form>",
    )


def _list(path: str, records: Records, page: int) -> tuple[str, str]:
    own, rows = {at: it for at, it in records.items() if at.startswith(f"{path}/")}, []
    for at, fields in list(own.items())[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]:
        first, *others = map(escape, fields.values())
        rows.append(f"<tr><td><a href={at}>{first}</a><td>{'<td>'.join(others)}")
    onward = f"<a rel=next href='{path}?page={page + 1}'>Next</a>" if page * _PAGE_SIZE < len(own) else ""
    return path[1:].title(), f"<table><tr><th>{'<th>'.join(next(iter(own.values())))}{''.join(rows)}</table>{onward}"


class Site(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.records = f"http://127.0.0.1:{self.server_port}", fresh_records()


class _Handler(BaseHTTPRequestHandler):
    server: Site

    def do_GET(self) -> None:
        url, records = urlsplit(self.path), self.server.records
        query = dict(parse_qsl(url.query))
        if url.path in records:
            title, body = _form(url.path, records[url.path])
        elif url.path in ("/orders", "/customers"):
            title, body = _list(url.path, records, 2 if query.get("page") == "2" else 1)
        else:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        saved = "<p role=status>Saved.</p>" if "saved" in query else ""
        self.wfile.write(f"<title>{escape(title)}</title>{_NAVIGATION}<h1>{escape(title)}</h1>{saved}{body}".encode())
        return None

    def do_POST(self) -> None:
        if (fields := self.server.records.get(path := urlsplit(self.path).path)) is None:
            return self.send_error(404)
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode(), keep_blank_values=True))
        fields.update({name: sent.get(name, "off") for name in fields})
        self.send_response(303)
        self.send_header("Location", f"{path.rpartition('/')[0] or path}?saved=1")
        return self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serve() -> Iterator[Site]:
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
