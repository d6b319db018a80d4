"""The live view's half in the kernel. view/kernel.js is the other half.

The kernel speaks only in reply to a view, which is what Colab allows. Each reply trains for one
short slice, and if there is more to do it carries a ticket, which a view returns to get the next.
A command cancels the tickets that are out, so the latest move wins, and between slices the kernel
is free to run other cells. Two tickets are out at once, so that it never waits for the browser.
"""

import asyncio
import base64
import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import anywidget

from wlkit.experiments.boundaries.isolation import one_thread
from wlkit.widgets.panel import Panel
from wlkit.widgets.playground import exports, recipe, scene, scripts
from wlkit.widgets.playground.base import Playground
from wlkit.widgets.playground.session import Session

SLICE_SECONDS, FIRST_SLICE_SECONDS = 0.05, 0.02  # the first picture should not wait


class Canvas(anywidget.AnyWidget):
    _esm = scripts.widget()
    _css = scripts.style()


class CanvasPlayground(Playground):
    view = "canvas"
    advice = "Run its cell to get the sliders."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.canvas = Canvas()
        self.children = [self.canvas]
        self.canvas.on_msg(self._on_message)
        self._numbers = itertools.count()
        self._tickets: set[int] = set()
        self._start_sent = 0  # the `starts` of the session whose scene the views have
        self._frames_sent: set[tuple[int, int]] = set()
        self._kept = self._pictured()  # what the still shows
        self._keeping: Iterator[None] | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        with suppress(RuntimeError):  # a script has no event loop
            self._loop = asyncio.get_running_loop()

    def without_a_kernel(self) -> str:
        """The other epochs' maps are stored only if the browser cannot train them again."""
        recorded = exports.recording(self.session, recipe.can_repeat(self.session.settings))
        return exports.embedded("notebook", self.session.settings, recorded)

    def _ipython_display_(self, **_: Any) -> None:
        Panel._ipython_display_(self)

    def _on_message(self, _: Any, message: dict[str, Any], __: Any) -> None:
        if self._loop and threading.current_thread() is not threading.main_thread():
            # JupyterLab can deliver messages while a cell runs, which shares PyTorch's generator.
            self._loop.call_soon_threadsafe(self.answer, message)
        else:
            self.answer(message)

    def answer(self, message: dict[str, Any]) -> None:
        """`message` has either a `ticket`, or `commands` and the `id` that their reply repeats."""
        try:
            with one_thread():
                if "commands" in message:
                    self._obey(message["commands"], message["id"])
                elif message["ticket"] in self._tickets:
                    self._tickets.remove(message["ticket"])
                    self._work()
        except KeyboardInterrupt:
            self.session.stopped = True
            self._reply({"id": message.get("id")}, tickets=1)
        except Exception as error:  # or the view would wait for ever
            self.canvas.send({"id": message.get("id"), "error": repr(error), "tickets": []})

    def _obey(self, commands: list[dict[str, Any]], number: str) -> None:
        session = self.session
        reply: dict[str, Any] = {"id": number}
        self._tickets.clear()
        self._keeping = None
        for command in commands:
            try:
                if command["action"] not in ("keep", "look"):
                    session.trouble = ""
                reply |= self._do(**command)
            except Exception as error:  # in a handler, it would go unseen
                session.complain(str(error))
        if self._start_sent != session.starts:
            self._start_sent, self._frames_sent = session.starts, set()
            reply |= {"scene": scene.scene(session), "start": recipe.start(session.settings)}
        self._reply(reply, tickets=1 if self._keeping else 2)

    def _do(self, action: str, key: Any = None, value: Any = None) -> dict[str, Any]:
        session = self.session
        match action:
            case "hello":
                self._start_sent = 0
                return {"recipe": recipe.recipe(session.settings)}
            case "move":
                session.move(key, value)
            case "preset":
                session.preset(value)
            case "paint":
                session.move("painted", [*session.settings.painted, *value])
            case "stop" | "go on":
                session.stopped = action == "stop"
            case "repeat":
                session.repeat()
            case "look":
                session.epoch = value["epoch"]
                session.show = value["show"] if value["show"] in session.shows else session.show
            case "keep" if self._kept != self._pictured():
                self._keeping = self.keep_in_steps()
            case "save":
                content = base64.b64encode(exports.as_bytes(session, value)).decode()
                return {"file": {"name": f"playground.{value}", "content": content}}
        return {}

    def _work(self) -> None:
        reply: dict[str, Any] = {}
        if self._keeping:
            if next(self._keeping, "finished"):
                self._keeping, self._kept = None, self._pictured()
                if self.last_still:
                    reply["still"] = {
                        "name": f"wlkit-still-{self.model_id}",
                        "data": self.last_still,
                    }
        elif not self._unsent():
            self.session.work(SLICE_SECONDS if self.session.run.reached else FIRST_SLICE_SECONDS)
        deadline, frames = time.perf_counter() + SLICE_SECONDS, []
        for pair in self._unsent():
            frames.append(scene.frame(self.session, *pair))
            self._frames_sent.add(pair)
            if time.perf_counter() > deadline:
                break
        self._reply(reply | {"frames": frames}, tickets=1)

    def _reply(self, reply: dict[str, Any], tickets: int) -> None:
        there_is_more = self.session.running or self._unsent() or self._keeping
        new = list(itertools.islice(self._numbers, tickets if there_is_more else 0))
        self._tickets.update(new)
        reply |= {"progress": scene.progress(self.session), "tickets": new}
        self.canvas.send(reply | {"unkept": self._kept != self._pictured()})

    def _unsent(self) -> list[tuple[int, int]]:
        return [pair for pair in scene.frames_in(self.session) if pair not in self._frames_sent]

    def _pictured(self) -> tuple[Any, ...]:
        session = self.session
        return (
            session.starts,
            session.index,
            session.show,
            session.run.reached,
            session.finished_seeds,
        )
