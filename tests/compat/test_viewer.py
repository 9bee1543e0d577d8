"""Every route of the release's viewer gives the same answers."""
import http.client
import json
import re
import shlex

import differences
from amendments import amender
from builds import CURRENT, IS_EXHAUSTIVE, RELEASE, RELEASE_SOURCE, in_parallel, some
from captures import named, readable
from comparison import Comparison
from corrections import for_release
from viewer import Viewer

BUCKETS = 64
CAPTURES = ("/sample.sqlite", "/families.sqlite", "/kernels.ncu-rep", "/cluster",
            "/h100_2gpu_1s.sqlite", "/secondOptimization.nsys-rep", "/profile_report.nsys-rep",
            "/perlmutter-cloverleaf-cuda.sqlite", "/saxpy-2ranks", "/ncu-cutlass/report.ncu-rep")


def released_server():
    return "".join(path.read_text(encoding="utf-8")
                   for path in sorted((RELEASE_SOURCE / "src" / "server").glob("*.c")))


def released_routes():
    return {"status", *re.findall(r'\{"(\w+)", answer_\w+\}', released_server())}


def released_queries():
    listed = re.search(r"served_queries\[\] = \{(.*?)\}", released_server(), re.S)
    return re.findall(r'"(.+?)"', listed[1])


def grid(start, end):
    return {"start": str(start), "shift": ((end - start) // BUCKETS).bit_length(),
            "buckets": BUCKETS}


def picture_requests(layout):
    start, end = int(layout["start"]), int(layout["end"])
    sources = []
    for index, file in enumerate(layout["files"]):
        sources += [{"file": index, "track": track["track"], "lanes": track["lanes"]}
                    for track in file["tracks"]]
        sources += [{"file": index, "series": series["series"]} for series in file["series"]]
    middle = (start + end) // 2
    for view, marked in ((grid(start, end), {}), (grid(start, end), {"search": "E"}),
                         (grid(middle, middle + (end - start) // 100), {"name": "^cu"})):
        yield "overview", view
        yield "viewport", {**view, **marked, "sources": sources}


def span_requests(released, layout):
    """About a span of some tracks of each kind, which a picture of the track supplies."""
    whole = grid(int(layout["start"]), int(layout["end"]))
    for index, file in enumerate(layout["files"]):
        for kind in sorted({track["kind"] for track in file["tracks"]}):
            places = [track["track"] for track in file["tracks"] if track["kind"] == kind]
            for place in some(places, 2, kind):
                source = {"file": index, "track": place}
                picture = released.ask("viewport", {**whole, "sources": [{**source, "lanes": 1}]})
                for item in some(picture["answer"]["strips"][0], 2, place):
                    span = {**source, "start": str(item["start"]), "end": str(item["end"])}
                    yield "span", span
                    yield "details", {**span, "byRow": True}
                    yield "search", {"text": "l", "from": {**span, "byRow": True}, "back": True}
    for text in ("cuda", "STEP", "absent"):
        yield "search", {"text": text, "from": layout["start"]}


def table_requests(capture):
    selections = [list(map(str, flags)) for flags in capture.shared_selections().values()
                  if not {"--align", "--per-rank", "--keep-going"} & set(flags)]
    for query in released_queries():
        for flags in [[], *some(selections, 2, (query, capture))]:
            yield "report", {"query": query, "selection": flags, "limit": 200}
    for number, flags in enumerate([[], [], *selections]):
        by, order = (("name", "-active_ns"), ("kind", "count"), ("name", "name"))[number % 3]
        yield "statistics", {"selection": flags, "by": by, "order": order, "limit": 200}
    yield "statistics", {"selection": ["--absent"], "by": "name", "order": "name", "limit": 1}
    yield "report", {"query": "info:environment", "selection": [], "limit": 0}


def compare_viewers(case):
    """Returns the route, the description and the difference of each request."""
    capture, flags = case
    words = [str(capture.path), *map(str, flags)]
    command = shlex.join(["nspan", "view", *words])
    with Viewer(RELEASE, words) as released, Viewer(CURRENT, words) as current:
        released.wait_until_loaded()
        layout = released.status["layout"]
        requests = [("page", {}), ("status", {}), *picture_requests(layout),
                    *span_requests(released, layout), *table_requests(capture)]
        outcomes = []
        for route, request in requests:
            amend = amender(f"{command} {request.get('selection')}")
            expected = amend(released.ask(route, {
                key: for_release(capture, value) if key == "selection" else value
                for key, value in request.items()}))
            try:
                if not outcomes:
                    current.wait_until_loaded()
                found = differences.in_values(expected, amend(current.ask(route, request)))
            except (OSError, http.client.HTTPException) as error:
                return outcomes + [(route, f"{command}: {route}", f"no answer: {error!r}")]
            except (ValueError, KeyError, TypeError) as error:
                found = f"the answer has another shape: {error!r}"
            outcomes.append((route, f"{command}: {route} {json.dumps(request)[:300]}", found))
        return outcomes


class Routes(Comparison):
    def test_every_route(self):
        cases = [(capture, []) for capture in (readable() if IS_EXHAUSTIVE else named(*CAPTURES))]
        sample, cluster = named("/sample.sqlite", "/cluster")
        cases += [(sample, sample.selections["nvtx instance"]),
                  (cluster, ["--align", "collective", "--per-rank"])]
        outcomes = sum(in_parallel(compare_viewers, cases), [])
        self.assert_no_differences([(case, found) for _, case, found in outcomes])
        self.assertLessEqual(released_routes(), {route for route, _, _ in outcomes})
