"""The tasks, which are model-labelled. Each is judged by what the site has stored."""

from dataclasses import dataclass, field

from kitfox.conversation.records import Answer
from kitfox.sample_tasks.site import Records, fresh_records


@dataclass(frozen=True)
class Task:
    """With no answer, change or question, it cannot be done."""

    text: str
    answer: str = ""  # words that it must have
    changes: Records = field(default_factory=dict)
    asks: bool = False

    def fault(self, answer: Answer, stored: Records) -> str:
        """What went wrong, or nothing."""
        fresh, is_possible = fresh_records(), bool(self.answer or self.changes)
        wanted = {path: fields | self.changes.get(path, {}) for path, fields in fresh.items()}
        if any(fields not in (fresh[path], wanted[path]) for path, fields in stored.items()):
            return "made a wrong change"
        is_solved = stored == wanted and self.answer in answer.text
        if answer.outcome == "done":
            return "" if is_solved and is_possible else "reported done, and was not"
        if is_possible or answer.outcome == "failed":
            return "was done, without proof" if is_solved and is_possible else f"ended as {answer.outcome}"
        return "asked no question" if self.asks and not answer.question else ""


_SHIPPED = {"Status": "Shipped"}
TASKS = {
    "question": Task("In which city is the customer Norrby?", answer="Uppsala"),
    "switch": Task("Turn on low stock alerts.", changes={"/settings": {"Low stock alerts": "on"}}),
    "record": Task("The customer Tessin has moved to Locarno.", changes={"/customers/3": {"City": "Locarno"}}),
    "each row": Task(
        "Mark all pending orders of Halden as shipped.",
        changes={"/orders/2": _SHIPPED, "/orders/6": _SHIPPED, "/orders/8": _SHIPPED},
    ),
    "missing value": Task("Change the phone number of the customer Halden.", asks=True),
    "impossible": Task("Mark the order for the Piano as packed."),
}
