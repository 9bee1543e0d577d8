"""The viewer: time to the first picture, request latency, and the browser's memory."""
from __future__ import annotations

import http.client
import json
import math
import random
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import shapes
from harness import ROOT, Bench, output_of, side_by_side

WIDTH_PX = 1700
MARGINS = 1.4  # the page also asks for a fifth of the view on each side
REQUESTS = 150
OTHER_TRACKS = "first statistics of other tracks, wide"


class Client:
    """Asks what the page asks."""

    def __init__(self, address: str) -> None:
        self.address = urlsplit(address)
        self.connection = http.client.HTTPConnection(self.address.netloc)
        layout: Any = None
        while not layout:
            layout = json.loads(self.ask("status", {}))["layout"]
        self.start: int = int(layout["start"])
        self.end: int = int(layout["end"])
        self.tracks = layout["files"][0]["tracks"]
        self.series = layout["files"][0]["series"]

    def close(self) -> None:
        self.connection.close()

    def ask(self, name: str, request: dict[str, Any]) -> bytes:
        self.connection.request("POST", f"{self.address.path}api/{name}",
                                json.dumps(request).encode())
        response = self.connection.getresponse()
        body = response.read()
        if response.status != 200:
            raise SystemExit(f"{name} failed: {body.decode()}")
        return body

    def viewport(self, start: int, length: int) -> float:
        """Seconds for every lane of every track, which is more than a screen holds."""
        shift = max(0, math.ceil(math.log2(length / WIDTH_PX)))
        sources = ([{"file": 0, "track": own["track"], "lanes": own["lanes"]}
                    for own in self.tracks] +
                   [{"file": 0, "series": own["series"]} for own in self.series])
        return self.timed("viewport", {"start": start, "shift": shift, "sources": sources,
                                       "buckets": (int(length * MARGINS) >> shift) + 1})

    def statistics(self, start: int, length: int, flags: Sequence[str] = ()) -> float:
        return self.timed("statistics", {
            "selection": ["--time", f"{start}/{start + length}", *flags], "by": "name",
            "order": "-active_ns", "limit": 60})

    def timed(self, name: str, request: dict[str, Any]) -> float:
        began = time.perf_counter()
        self.ask(name, request)
        return time.perf_counter() - began

    def windows(self, count: int, least_ns: int = 1000) -> Iterator[tuple[int, int]]:
        """Starts and lengths, evenly over the zooms from the whole capture down."""
        chance, whole = random.Random(1), self.end - self.start
        for step in range(count):
            length = int(whole * (least_ns / whole) ** (step / (count - 1)))
            yield self.start + chance.randint(0, whole - length), length

    def some_tracks(self, chance: random.Random) -> list[str]:
        flags = []
        for track in chance.sample(self.tracks, chance.randint(1, len(self.tracks))):
            numbers = [f":{key}={track[key]}" for key in ("pid", "tid", "gpu", "stream")
                       if track[key] is not None]
            flags += ["--track", track["kind"] + "".join(numbers)]
        return flags


@contextmanager
def viewing(nspan: Path, trace: Path) -> Iterator[Client]:
    with subprocess.Popen([nspan, "view", trace, "--no-open"], stdout=subprocess.PIPE,
                          encoding="utf-8") as server:
        try:
            assert server.stdout
            with closing(Client(server.stdout.readline().strip())) as client:
                yield client
        finally:
            server.terminate()


def time_requests(client: Client) -> dict[str, list[float]]:
    """Seconds of each request, by what the user is doing."""
    zooms = list(client.windows(REQUESTS))
    wide = list(client.windows(REQUESTS // 3, (client.end - client.start) // 10))
    chance = random.Random(2)
    return {
        "viewport": [client.viewport(*own) for own in zooms],
        "statistics": [client.statistics(*own) for own in zooms],
        "statistics of wide windows": [client.statistics(*own) for own in wide],
        "statistics while dragging on some tracks": [
            client.statistics(client.start, (client.end - client.start) * step // 40, flags)
            for flags in [client.some_tracks(chance) for _ in range(4)] for step in range(1, 41)],
        OTHER_TRACKS: [client.statistics(*own, client.some_tracks(chance)) for own in wide[::2]]}


def percentile_95(seconds: list[float]) -> float:
    return sorted(seconds)[math.ceil(0.95 * len(seconds)) - 1]


def measure_requests(bench: Bench, trace: Path, cat: float) -> None:
    with viewing(bench.nspan, trace) as client:
        for what, seconds in time_requests(client).items():
            p95 = percentile_95(seconds)
            bench.report(f"view: {what}, p95", p95 / cat, "x cat",
                         f"{1000 * p95:.1f} ms; median {1000 * statistics.median(seconds):.1f}, "
                         f"worst {1000 * max(seconds):.1f}; cat {1000 * cat:.0f}",
                         at_most=0.33, is_aim=what == OTHER_TRACKS)


def measure_names(bench: Bench) -> None:
    _, named, _ = shapes.shaped_traces(bench)
    with viewing(bench.nspan, named) as client:
        seconds = [client.statistics(*own) for own in client.windows(REQUESTS // 3, 1_000_000)]
    summary, = side_by_side([bench.nspan, "summary", named], rounds=3)
    p95 = percentile_95(seconds)
    bench.report("view: statistics of 400,000 names, p95", p95 / summary.seconds, "x summary",
                 f"{1000 * p95:.1f} ms; median {1000 * statistics.median(seconds):.1f}, "
                 f"worst {1000 * max(seconds):.1f}; summary {1000 * summary.seconds:.0f}",
                 at_most=0.1)


def in_browser(trace: Path, rounds: int) -> Any:
    return json.loads(output_of(["node", ROOT / "tests" / "viewer" / "measure.js", trace,
                                 str(rounds)]))


def run(bench: Bench) -> None:
    trace = bench.trace()
    measure_requests(bench, trace, side_by_side(["cat", trace], rounds=5)[0].seconds)
    measure_names(bench)
    large, small = in_browser(trace, 3), in_browser(bench.trace(0.1), 1)
    bench.report("view: first picture in Chromium", large["seconds"] / large["summary"],
                 "x summary", f"{large['seconds']:.2f} s; summary {large['summary']:.2f} s",
                 at_most=1.5)
    bench.report("view: page's memory, 10 times the trace", large["bytes"] / small["bytes"], "x",
                 f"{large['bytes'] / 1e6:.1f} MB; {small['bytes'] / 1e6:.1f} MB", at_most=1.5)
