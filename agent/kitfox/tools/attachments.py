"""A local file that the user has given to a task."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Attachment:
    name: str
    data: bytes = field(repr=False)
    text: str = field(repr=False)  # none, if it can only be uploaded
