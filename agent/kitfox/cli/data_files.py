"""The files that `--schema` reads and `--output` writes."""

import json
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kitfox.cli.shared import say
from kitfox.conversation import exports, history, tables
from kitfox.conversation.report import Report
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.paths import WriteError
from kitfox_core.text import decode_file


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--output", "-o", type=Path, metavar="FILE", help=f"write the result there, as {', '.join(tables.FORMATS)}"
    )


def read_schema(path: Path) -> Any:
    from kitfox_servers.reading.schema import parse_schema

    try:
        parse_schema(schema := json.loads(decode_file(path.read_bytes())))
    except OSError as error:
        raise UsageError(f"--schema takes a file, and {path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON in UTF-8: {error}. Mend it there.") from None
    except KitfoxError as error:
        raise UsageError(f"{path}: {error}") from None
    return schema


def check_output(output: Path | None, *inputs: Path | None) -> None:
    if output:
        exports.check(output, *inputs)


def data_of(report: Report) -> Any:
    """What was collected, else the table in the answer."""
    return tables.latest([report.answer])


def write(path: Path, data: Any) -> None:
    say(f"Wrote {exports.write_data(path, data)} to {path}")


@contextmanager
def else_printing(text: str) -> Iterator[None]:
    """A result that was meant only for a file is printed if that cannot be written."""
    try:
        yield
    except WriteError:
        print(text, end="")
        raise


def _change_list(changes: list[str]) -> str:
    return "\n".join(map(tables.escaped, changes))


def write_result(path: Path, report: Report, needs_data: bool = False, is_unattended: bool = False) -> int:
    """Returns the exit status. An earlier file stays if there is nothing to show, or if unattended only a part."""
    data, is_done = data_of(report), report.answer.outcome == "done"
    if is_unattended and not is_done and path.exists():
        say(f"The replay was not done, so {path} is as it was.")
    elif data is not None:
        write(path, data)
        if not is_done:
            say(f"{path} is not complete, since the task was not done.")
    elif needs_data or not is_done:
        say(f"Nothing was collected, so {path} was not written.")
        return 1
    elif path.suffix.lower() == ".md":
        text = history.answer_markdown(report.answer) if report.changes is None else _change_list(report.changes)
        exports.put(path, text + "\n")
        say(f"Wrote the answer to {path}")
    else:
        write(path, report.as_row())
    return report.status
