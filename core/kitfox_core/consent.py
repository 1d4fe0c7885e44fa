"""The question that a server sends back in place of doing something that needs the user's yes."""

from dataclasses import dataclass

PRIVATE, SUBMIT, UPLOAD = "private address", "submit", "upload"
RESEND, SCRIPT = "send again", "JavaScript"


@dataclass(frozen=True)
class Question:
    topic: str  # what "always" covers on the site: one of the above, or a secret's or a tool's use
    site: str
    action: str  # exactly what would be done

    def __str__(self) -> str:
        return f"On {self.site}: {self.action}"
