"""A class on one machine: `python -m benchmarks.classroom [--visitors 30] [--seconds 180]`.

Thirty browsers would need more CPU than the server does, so each visitor is a WebSocket on loopback that sends what
a browser sends: a run for each change of a slider, and the ticks that the page asks for.
"""

import argparse
import asyncio
import contextlib
import json
import random
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from sdhc.runs.store import Store, shipped
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.measuring import Peak
from benchmarks.serving import Server
from sdhc.runs.request import Request

PAUSE = (7.0, 13.0)
LAST_WAIT = 90
CONTROLS = {"sigma": [step / 20 for step in range(21)], "cor_h": [step / 100 for step in range(42)]}


@dataclass
class Change:
    settings: dict[str, float]
    asked: float = field(default_factory=time.monotonic)
    response: float | None = None
    """Seconds until the page had run."""
    result: float | None = None
    """Seconds until the finished comparison."""
    scores: list[float] = field(default_factory=list)
    superseded: bool = False


class Visitor:
    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket
        self.query = ""
        self.page = ""
        self.settings = {"sigma": 0.2, "cor_h": 0.28}
        self.sliders: dict[str, str] = {}
        self.drawn: dict[str, float] = {}
        self.changes: list[Change] = []
        self.errors: list[str] = []
        self.ticker: asyncio.Task[None] | None = None
        self.done = asyncio.Event()
        self.current = False

    async def run(self, fragment: str = "") -> None:
        message = BackMsg()
        state = message.rerun_script
        state.query_string = self.query
        state.page_script_hash = self.page
        state.fragment_id = fragment
        state.is_auto_rerun = bool(fragment)
        for name, identifier in self.sliders.items():
            state.widget_states.widgets.add(id=identifier).double_array_value.data.append(self.settings[name])
        await self.socket.send(message.SerializeToString())

    async def change(self, **settings: float) -> None:
        if self.changes:
            self.changes[-1].superseded = self.changes[-1].result is None
        self.settings |= settings
        self.changes.append(Change(dict(self.settings)))
        self.done.clear()
        self.current = False
        await self.run()

    async def tick(self, fragment: str, seconds: float) -> None:
        while True:
            await asyncio.sleep(seconds)
            await self.run(fragment)

    async def listen(self) -> None:
        async for content in self.socket:
            message = ForwardMsg.FromString(content)
            change = self.changes[-1]
            kind = message.WhichOneof("type")
            if kind == "new_session" and not message.metadata.run.fragment_ids:
                self.page = message.new_session.page_script_hash
                self.drawn = {}
                if self.ticker:
                    self.ticker.cancel()
            elif kind == "page_info_changed":
                self.query = message.page_info_changed.query_string
            elif kind == "auto_rerun":
                self.ticker = asyncio.create_task(
                    self.tick(message.auto_rerun.fragment_id, message.auto_rerun.interval)
                )
            elif kind == "delta":
                self.see(message.delta.new_element, change)
            elif kind == "script_finished" and self.current and change.response is None:
                change.response = time.monotonic() - change.asked

    def see(self, element: Any, change: Change) -> None:
        kind = element.WhichOneof("type")
        if kind == "exception" or (kind == "alert" and element.alert.format in (Alert.ERROR, Alert.WARNING)):
            self.errors.append(element.exception.type or element.alert.body)
        elif kind == "slider" and (name := element.slider.id.rpartition("link_")[2].partition("--")[0]) in CONTROLS:
            self.sliders[name] = element.slider.id
            self.drawn[name] = element.slider.default[0]
        elif kind == "bidi_component":
            # A run from before the change may still be arriving. Its sliders give it away.
            self.current = self.drawn == change.settings
            board = json.loads(element.bidi_component.json)
            if self.current and board["finished"] and change.result is None:
                change.result = time.monotonic() - change.asked
                change.scores = [bar["value"] for panel in board["panels"] for bar in panel["bars"]]
                self.done.set()


async def attend(port: int, seed: int, seconds: float, spread: float = PAUSE[1]) -> Visitor:
    rng = random.Random(seed)
    await asyncio.sleep(rng.uniform(0, spread))
    async with connect(
        f"ws://127.0.0.1:{port}/_stcore/stream", proxy=None, max_size=None, ping_interval=None
    ) as socket:
        visitor = Visitor(socket)
        end = time.monotonic() + seconds
        await visitor.change()
        listening = asyncio.create_task(visitor.listen())
        await asyncio.wait_for(visitor.done.wait(), LAST_WAIT)
        while True:
            await asyncio.sleep(rng.uniform(*PAUSE) if spread else 0)
            name = rng.choice(list(CONTROLS))
            await visitor.change(**{name: rng.choice([one for one in CONTROLS[name] if one != visitor.settings[name]])})
            if time.monotonic() > end:
                break
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(visitor.done.wait(), LAST_WAIT)
        await asyncio.sleep(1)
        for task in filter(None, (listening, visitor.ticker)):
            task.cancel()
    return visitor


async def lecture(server: Server, visitors: int, seconds: float) -> tuple[list[Visitor], int]:
    await attend(server.port, -1000, 0, spread=0)
    with Peak(server.process.pid) as peak:
        everyone = await asyncio.gather(*(attend(server.port, seed, seconds) for seed in range(visitors)))
    return everyone, peak.megabytes


def is_own(change: Change, cache: Store) -> bool:
    """Whether the scores shown are those stored for the visitor's own settings."""
    runs = [cache.find(config) or shipped().find(config) for config in Request(**change.settings).configs()]
    stored = [run.scores[f"test{at}"] for run in runs if run for at in (1, 2, 3)]
    return len(stored) == len(change.scores) and np.allclose(stored, change.scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30, choices=range(1, 101), metavar="1-100")
    parser.add_argument("--seconds", type=int, default=180, choices=range(1, 601), metavar="1-600")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Server(Path(home), SDHC_ROLE="visitor") as server:
        visitors, peak = asyncio.run(lecture(server, asked.visitors, asked.seconds))
        spent = [sum(one.cpu_times()[:2]) for one in (server.process, *server.workers())]
        changes = [change for visitor in visitors for change in visitor.changes[1:]]
        foreign = sum(not is_own(one, Store(Path(home) / "cache" / "runs")) for one in changes if one.result)
    errors = [error for visitor in visitors for error in visitor.errors]
    responses = [one.response or np.inf for visitor in visitors for one in visitor.changes]
    results = np.array([one.result or np.inf for one in changes if not one.superseded])
    print(f"{len(visitors)} visitors made {len(changes)} changes; {len(changes) - len(results)} were superseded.")
    print(f"Errors: {len(errors)} {sorted(set(errors))}. Another's results: {foreign}. Target: none of either.")
    for name, seconds, target in (("Page response", responses, 1), ("Results", results, 20)):
        median, high = np.quantile(seconds, [0.5, 0.95], method="higher")
        print(f"{name}: median {median:.2f} s, 95th percentile {high:.2f} s. Target: {target} s.")
    print(f"Peak memory of the server and its workers (summed RSS): {peak / 1000:.2f} GB. Target: 3 GB.")
    print(f"CPU seconds, start-up included: server {spent[0]:.0f}, workers {sum(spent[1:]):.0f}.")


if __name__ == "__main__":
    main()
