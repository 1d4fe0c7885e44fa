"""`kitfox serve agent`: whole tasks as MCP tools. A task outlives the call that started it."""

import asyncio
import itertools
import json
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, replace

from kitfox.api.results import Event, Result
from kitfox.api.runtime import Runtime
from kitfox.conversation import tables
from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_core.text import shorten
from kitfox_servers.toolkit import Reply, Toolset, report_progress

WAIT_SECONDS = 50.0  # many clients give up on a call after 60
_HEARTBEAT_SECONDS = 5
_KEPT_SECONDS = 3600  # a result, after its task has ended
_MOST_UNFINISHED = 20


def _without_answer(outcome: str, text: str) -> dict[str, object]:
    return {"outcome": outcome, "answer": text, "sources": [], "proof": None, "data": None, "warnings": []}


class _Job:
    """One task, and the calls that wait for it."""

    def __init__(self, runtime: Runtime, turn: asyncio.Lock, task: str, url: str, resume: str) -> None:
        self.id, self.request = secrets.token_hex(4), (task, url, resume)
        self.is_collected = False  # a client has had its result, or has cancelled it
        self._ended_at = 0.0
        self._status = "waiting for an earlier task" if turn.locked() else "starting"
        self._listeners: list[asyncio.Queue[str]] = []
        self.work = asyncio.create_task(self._run(runtime, turn))
        self.work.add_done_callback(self._on_end)

    @property
    def is_expired(self) -> bool:
        return bool(self._ended_at) and time.monotonic() - self._ended_at > _KEPT_SECONDS

    async def _run(self, runtime: Runtime, turn: asyncio.Lock) -> Result:
        async with turn:
            self._status = "starting"
            task, url, resume = self.request
            return await runtime.run(await runtime.task(task, url), self._on_event, resume)

    def _on_event(self, event: Event) -> None:
        if event.kind != "draft":
            self._status = shorten(event.text, 200)
            for listener in self._listeners:
                listener.put_nowait(self._status)

    def _on_end(self, work: "asyncio.Task[Result]") -> None:
        self._ended_at, _ = time.monotonic(), work.cancelled() or work.exception()
        for listener in self._listeners:
            listener.put_nowait("ended")

    def cancel(self) -> None:
        self.is_collected = True
        if not self.work.cancelling():  # a second time would cut short the closing of its tabs
            self.work.cancel()

    async def wait(self) -> Reply:
        """Report progress until the task ends or the call's time is up. The last caller to cancel stops the task."""
        news: asyncio.Queue[str] = asyncio.Queue()
        self._listeners.append(news)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(WAIT_SECONDS):
                    await self._report(news)
        except asyncio.CancelledError:
            if self._listeners == [news] and not self.work.done():
                self.cancel()
            raise
        finally:
            self._listeners.remove(news)
        self.is_collected |= self.work.done()
        told = self._told() | {"task_id": self.id}
        return Reply(json.dumps(told, ensure_ascii=False), error=told["outcome"] == "failed")

    async def _report(self, news: asyncio.Queue[str]) -> None:
        message, count = self._status, itertools.count(1)
        while not self.work.done():
            await report_progress(next(count), None, message)
            with suppress(TimeoutError):
                async with asyncio.timeout(_HEARTBEAT_SECONDS):
                    message = await news.get()

    def _told(self) -> dict[str, object]:
        if not self.work.done():
            ways = f'Call wait_for_task(task_id="{self.id}") for the result, or cancel_task to stop it.'
            return _without_answer("running", f"Still running ({self._status}). {ways}")
        if self.work.cancelled():
            return _without_answer("stopped", f"Cancelled ({self._status}). Nothing that it had done is undone.")
        if isinstance(error := self.work.exception(), KitfoxError):
            return _without_answer("failed", str(error))
        result = self.work.result()
        if result.data:  # the caller pays for each token, so the rows come once
            result = replace(result, answer=result.answer.replace(tables.as_markdown(result.data), "See data.\n"))
        return asdict(result)


class _Jobs:
    """Tasks run one at a time, since they share one small model."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._turn = runtime, asyncio.Lock()
        self._jobs: dict[str, _Job] = {}

    def start_or_join(self, task: str, url: str, resume: str = "") -> _Job:
        """A client that repeats a call whose result it never got must not have the task done twice."""
        self._jobs = {name: job for name, job in self._jobs.items() if not job.is_expired}
        if same := [job for job in self._jobs.values() if job.request == (task, url, resume) and not job.is_collected]:
            return same[0]
        if sum(not job.work.done() for job in self._jobs.values()) >= _MOST_UNFINISHED:
            raise KitfoxError(f"{_MOST_UNFINISHED} tasks are unfinished. Wait for one, or cancel one.")
        job = _Job(self._runtime, self._turn, task, url, resume)
        return self._jobs.setdefault(job.id, job)

    def answer(self, task_id: str, text: str) -> _Job:
        """Only a question of this server's own tasks can be answered, so no client can name another conversation."""
        work = self.find(task_id).work
        if not (work.done() and not work.cancelled() and not work.exception() and work.result().question):
            raise KitfoxError(f"The task {task_id} has asked no question. Start a new one with browse.")
        return self.start_or_join(text, "", work.result().conversation)

    def find(self, task_id: str) -> _Job:
        if task_id not in self._jobs:
            raise KitfoxError(f"There is no task {shorten(task_id, 40)}. Give the task_id from a recent browse.")
        return self._jobs[task_id]

    async def stop(self) -> None:
        for job in self._jobs.values():
            job.cancel()
        await asyncio.gather(*(job.work for job in self._jobs.values()), return_exceptions=True)


@asynccontextmanager
async def open_tools(settings: Settings, agrees: bool = False) -> AsyncIterator[Toolset]:
    """`agrees` is the --yes of whoever started the server. No argument of a tool can approve anything."""
    runtime = Runtime(settings, approves=agrees, downloads=agrees)
    tools, jobs = Toolset("kitfox-agent"), _Jobs(runtime)

    @tools.tool(read_only=False, destructive=True)
    async def browse(task: str, url: str = "") -> Reply:
        """Have a local model do a whole web task: research a question, collect a list, or operate a site.
        Give a short task that stands alone, and the url to start at if you know it. Returns JSON: outcome (only
        "done" is proven), answer, sources, proof, data, changed, question. If outcome is "running", call
        wait_for_task."""
        return await jobs.start_or_join(task.strip(), url.strip()).wait()

    @tools.tool(read_only=False, destructive=True)
    async def answer_question(task_id: str, answer: str) -> Reply:
        """Go on with a task that has returned a question. Returns what browse does."""
        return await jobs.answer(task_id, answer.strip()).wait()

    @tools.tool(read_only=True)
    async def wait_for_task(task_id: str) -> Reply:
        """Wait up to 50 seconds more for a running task. Returns what browse does."""
        return await jobs.find(task_id).wait()

    @tools.tool(read_only=False)
    async def cancel_task(task_id: str) -> Reply:
        """Stop a running task."""
        (job := jobs.find(task_id)).cancel()
        return await job.wait()

    try:
        yield tools
    finally:
        await jobs.stop()
        await runtime.close()
