"""A small help desk on loopback: a paged list of tickets, and a form for each."""

from support.site import Page


class Helpdesk:
    """`tickets` maps a number to its subject, customer and status. `refuses` holds numbers whose save fails."""

    def __init__(self, site, rows, page_size=10, buttons=False):
        self.tickets = {
            n: dict(zip(("subject", "customer", "status"), row, strict=True)) for n, row in enumerate(rows, 1)
        }
        self.refuses, self.forgets, self.saved = set(), set(), []
        self._size, self._buttons = page_size, buttons
        self.url = site.add("/", self._list)
        for number in self.tickets:
            site.add(f"/tickets/{number}", lambda seen, number=number: self._ticket(number, seen))

    def with_status(self, status):
        return [number for number, it in self.tickets.items() if it["status"] == status]

    def _row(self, number, ticket):
        title = ticket["subject"] if self._buttons else f"<a href=/tickets/{number}>{ticket['subject']}</a>"
        verb, status = ("Close", "Closed") if ticket["status"] == "Open" else ("Reopen", "Open")
        form = (
            f"<td><form method=post action=/tickets/{number}><button name=status value={status}>{verb}</button></form>"
        )
        return f"<tr><td>{title}<td>{ticket['customer']}<td>{ticket['status']}{form if self._buttons else ''}"

    def _list(self, seen):
        page, items = int(seen.query.get("page", 1)), list(self.tickets.items())
        rows = "".join(self._row(*it) for it in items[(page - 1) * self._size : page * self._size])
        onward = f"<a rel=next href='/?page={page + 1}'>Next</a>" if page * self._size < len(items) else ""
        return (
            f"<title>Tickets</title><h1>Tickets</h1><table><tr><th>Subject<th>Customer<th>Status{rows}</table>{onward}"
        )

    def _ticket(self, number, seen):
        ticket = self.tickets[number]
        if seen.method == "POST":
            self.saved.append(number)
            if number in self.refuses:
                return Page("<p class=error>This ticket is locked.</p>", 403)
            ticket.update({} if number in self.forgets else seen.form)
            return Page("", 303, headers={"Location": "/"})
        options = "".join(
            f"<option {'selected' if it == ticket['status'] else ''}>{it}" for it in ("Open", "Waiting", "Closed")
        )
        return (
            f"<title>{ticket['subject']}</title><h1>{ticket['subject']}</h1><p>From {ticket['customer']}</p>"
            f"<form method=post><p><label>Subject <input name=subject value='{ticket['subject']}'></label>"
            f"<p><label>Status <select name=status>{options}</select></label><p><button>Save</button></form>"
        )
