"""The viewer's server: how it starts, whom it answers, its limits, and its numbers."""
import http.client
import json
import os
import shlex
import socket
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

from chain import SCALE, write_chain
from support import NSPAN, TRACES, Case, needs_traces, pick, rows
from synthetic_ncu import sample_report

MAX_BODY, MAX_HEADERS, MAX_CONNECTIONS = 1 << 20, 32 << 10, 64


class Server:
    """A running `nspan view`, which must end cleanly."""

    def __init__(self, *words, **options):
        self.process = subprocess.Popen([NSPAN, "view", *map(str, words)], encoding="utf-8",
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        self.address = self.process.stdout.readline().strip()
        self.url = urlsplit(self.address)
        self.layout = self.errors = None

    def __enter__(self):
        while not self.layout:
            self.layout = self.ask("status")["layout"]
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.errors = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == 0, self.errors

    def connect(self):
        return closing(http.client.HTTPConnection(self.url.netloc, timeout=60))

    def send(self, path, body=None, headers=None, method=None):
        with self.connect() as connection:
            connection.request(method or ("GET" if body is None else "POST"),
                               path if path.startswith("/") else self.url.path + path, body,
                               headers or {})
            response = connection.getresponse()
            response.body = response.read()
            return response

    def post(self, name, /, **request):
        return self.send("api/" + name, json.dumps(request))

    def ask(self, name, /, **request):
        response = self.post(name, **request)
        assert response.status == 200, response.body
        return json.loads(response.body)

    def statistics(self, *selection, by="name", order="-active_ns", limit=100000):
        return self.ask("statistics", selection=selection, by=by, order=order, limit=limit)

    def track(self, kind):
        return next(own["track"] for own in self.layout["files"][0]["tracks"]
                    if own["kind"] == kind)

    def facts(self, kind, row):
        return dict(self.ask("details", file=0, track=self.track(kind), row=row)["facts"])


def serve(*words):
    return Server(*words, "--no-open")


def records(table):
    names = [column["name"] for column in table["columns"]]
    return [dict(zip(names, row)) for row in table["rows"]]


def comparable(table):
    """The command line prints fewer digits of a real number, and 2.0 as 2."""
    def text(value):
        return f"{value:.9g}" if isinstance(value, float) and value % 1 else str(
            int(value) if isinstance(value, float) else value)

    return sorted([(key, text(value)) for key, value in row.items()] for row in table)


class Starting(Case):
    def test_the_address_comes_first_and_its_token_is_new_each_time(self):
        with serve(self.sample()) as first, serve(self.path) as second:
            self.assertRegex(first.address, r"^http://127\.0\.0\.1:\d+/[0-9a-f]{32}/$")
            self.assertNotEqual(first.url.path, second.url.path)
            self.assertIn(b"<title>nspan</title>", first.send("").body)

    def test_it_listens_on_the_given_port_of_the_loopback_address_only(self):
        with serve(self.sample()) as first:
            port = first.url.port
            self.assert_refused(["view", self.path, "--port", port], port, "--port")
        with serve(self.path, "--port", port) as second:
            self.assertEqual(second.url.port, port)
            table = Path("/proc/net/tcp")
            if not table.exists():
                self.skipTest("there is no /proc/net/tcp to read the bound address from")
            bound = {line.split()[1] for line in table.read_text().splitlines()}
            self.assertEqual({own for own in bound if own.endswith(f":{port:04X}")},
                             {f"0100007F:{port:04X}"})

    def test_it_opens_a_browser_or_says_how_to_forward_the_port(self):
        bare = {name: value for name, value in os.environ.items()
                if name not in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")}
        with Server(self.sample(), env=bare) as server:
            pass
        self.assertIn(f"ssh -N -L {server.url.port}:127.0.0.1:{server.url.port}", server.errors)
        browser, opened = self.folder / "browser", self.folder / "opened"
        browser.write_text('#!/bin/sh\necho "$1" > part && mv part opened\n')
        browser.chmod(0o755)
        with Server(self.path, env={**bare, "BROWSER": str(browser)}, cwd=self.folder) as server:
            deadline = time.monotonic() + 30
            while not opened.exists() and time.monotonic() < deadline:
                time.sleep(0.01)
            self.assertEqual(opened.read_text().strip(), server.address)

    def test_bad_input_ends_it(self):
        self.assert_refused(["view", self.path], self.path)
        self.assert_refused(["view", self.sample(), "--port", "70000"], "--port", status=2)
        server = serve(self.path, "--nvtx", "stpe")
        self.assertIn("step", server.process.communicate(timeout=60)[1])
        self.assertEqual(server.process.returncode, 1)


class Guards(Case):
    def test_only_its_own_page_with_the_token_is_answered(self):
        with serve(self.sample()) as server:
            wrong = server.url.path[:-2] + "x/"
            for path in ("/", "/main.js", wrong, wrong + "main.js", server.url.path[:-1]):
                self.assertEqual(server.send(path).status, 403, path)
            self.assertEqual(server.send(wrong + "api/status", "{}").status, 403)
            for headers, status in (
                    ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
                    ({"Origin": "http://" + server.url.netloc}, 200),
                    ({"Host": "other.test"}, 403), ({"Host": "127.0.0.1.other.test"}, 403),
                    ({"Origin": "http://other.test"}, 403), ({"Origin": "null"}, 403),
                    ({"Origin": "http://127.0.0.1:1"}, 403)):
                self.assertEqual(server.send("api/status", "{}", headers).status, status, headers)
            policy = server.send("").getheader("Content-Security-Policy")
            self.assertIn("default-src 'none'", policy)
            self.assertNotIn("unsafe", policy)

    def test_no_other_file_and_no_other_report_is_served(self):
        with serve(self.sample()) as server:
            for path in ("capture.sqlite", "../capture.sqlite", str(self.path)[1:]):
                self.assertEqual(server.send(path).status, 404, path)
            self.assertEqual(server.post("sql", query="SELECT 1").status, 404)
            self.assertEqual(server.post("report", query="info:environment", limit=9).status, 400)

    def test_head_is_get_without_the_body(self):
        def answer(method, path):
            connection.request(method, path)
            response = connection.getresponse()
            headers = {name: value for name, value in response.getheaders() if name != "Date"}
            return response.status, headers, response.read()

        with serve(self.sample()) as server, server.connect() as connection:
            for path, status in ((server.url.path, 200), (server.url.path + "main.js", 200),
                                 (server.url.path + "absent", 404), ("/", 403)):
                # A stray body would be taken for the start of the next answer.
                head, get = answer("HEAD", path), answer("GET", path)
                self.assertEqual(head, (status, get[1], b""))
                self.assertEqual((get[0], str(len(get[2]))), (status, head[1]["Content-Length"]))

    def test_a_wrong_method_is_told_the_right_ones(self):
        with serve(self.sample()) as server:
            for path, allowed, methods in (("api/status", "POST", "GET HEAD PUT OPTIONS"),
                                           ("", "GET, HEAD", "POST DELETE OPTIONS")):
                for method in methods.split():
                    response = server.send(path, method=method)
                    self.assertEqual((response.status, response.getheader("Allow")), (405, allowed))
                    if method != "HEAD":
                        self.assertIn(f"allows only {allowed}", response.body.decode())

    def test_requests_are_limited_in_size(self):
        with serve(self.sample()) as server:
            self.assertEqual(server.send("api/status", "{}".ljust(MAX_BODY)).status, 200)
            for headers, status in (({"Content-Length": str(MAX_BODY + 1)}, 413),
                                    ({"Transfer-Encoding": "chunked"}, 411)):
                self.assertEqual(server.send("api/status", None, headers, "POST").status, status)

    def test_headers_are_served_up_to_their_limit(self):
        def send(method, path, body, start, piece, size):
            """The lines of the headers have `size` bytes, filled with `piece`."""
            lines = f"Host: localhost\r\nContent-Length: {len(body)}\r\n{start}"
            lines += piece * ((size - len(lines) - 2) // len(piece))
            lines = lines.ljust(size - 2, "x") + "\r\n"
            with socket.create_connection((server.url.hostname, server.url.port), 60) as link:
                link.sendall(f"{method} {server.url.path}{path} HTTP/1.1\r\n{lines}\r\n{body}"
                             .encode())
                with closing(http.client.HTTPResponse(link)) as response:
                    response.begin()
                    return response.status, response.read()

        with serve(self.sample()) as server:
            for request in (("GET", "", ""), ("POST", "api/status", "{}".ljust(MAX_BODY))):
                for filler in (("Cookie: a=", "x"), ("Cookie: a=b", ";a=b"), ("X-Filler: ", "x"),
                               ("a: b", "\r\na: b")):
                    with self.subTest(method=request[0], filler=filler):
                        self.assertEqual(send(*request, *filler, MAX_HEADERS)[0], 200)
                        status, why = send(*request[:2], "", *filler, MAX_HEADERS + 1)
                        self.assertEqual(status, 431)
                        self.assertIn(b"32 KiB", why)

    def test_connections_are_limited(self):
        def is_served(connection):
            try:
                connection.request("GET", server.url.path + "icon.svg")
                return bool(connection.getresponse().read())
            except (ConnectionError, socket.timeout):
                return False

        with serve(self.sample()) as server:
            with ExitStack() as held:
                served = [is_served(held.enter_context(server.connect()))
                          for _ in range(MAX_CONNECTIONS + 4)]
            # The connections that waited for the layout may not have been cleared away yet.
            self.assertIn(sum(served), range(MAX_CONNECTIONS - 4, MAX_CONNECTIONS + 1))
            for _ in range(1000):
                with server.connect() as connection:
                    if is_served(connection):
                        return
                time.sleep(0.01)
            self.fail("no connection was served after the others had closed")

    def test_bad_requests_are_refused_with_a_reason(self):
        grid = {"start": "0", "shift": 10, "buckets": 100}
        lane = {"file": 0, "track": 0, "lanes": 1}
        table = {"order": "count", "limit": 5}
        with serve(self.sample()) as server:
            self.assertEqual(server.send("api/span", "[1").status, 400)
            for name, request, phrase in (
                    ("viewport", {**grid, "buckets": 16385}, "buckets"),
                    ("viewport", {**grid, "shift": 60}, "last possible time"),
                    ("viewport", {**grid, "sources": [{**lane, "lanes": 99}]}, "lanes"),
                    ("viewport", {**grid, "sources": [{"file": 0, "series": 99}]}, "series"),
                    ("viewport", {**grid, "buckets": 16384, "sources": [lane] * 257}, "limit"),
                    ("overview", {**grid, "start": "soon"}, "start"),
                    ("span", {"file": 1, "track": 0, "row": 0}, "file"),
                    ("details", {"file": 0, "track": 0, "row": 1 << 31}, "row"),
                    ("span", {"file": 0, "track": 0, "start": 1, "end": 2}, "no such span"),
                    ("search", {"text": "a"}, "from"),
                    ("statistics", {**table, "order": "name"}, "order"),
                    ("statistics", {**table, "limit": 1000001}, "limit"),
                    ("statistics", {**table, "selection": [1]}, "selection"),
                    ("statistics", {**table, "selection": ["--name", "("]}, "--name"),
                    ("statistics", {**table, "selection": ["--kind", "kernel,kernle"]}, "kernle"),
                    ("statistics", {**table, "selection": ["--time", "9s/10s"]}, "empty")):
                response = server.post(name, **request)
                self.assertEqual(response.status, 400, request)
                self.assertIn(phrase, response.body.decode())


class Numbers(Case):
    def assert_command_agrees(self, answer):
        printed = rows(*shlex.split(answer["command"])[1:])
        for table in answer["tables"]:
            own = printed if isinstance(printed, list) else printed[table["name"]]
            shown = [column["name"] for column in table["columns"] if column["type"] != "strip"]
            if table["name"] != "next":
                self.assertEqual(
                    *(comparable([{name: row[name] for name in shown} for row in side])
                      for side in (records(table), own)), answer["command"])

    def test_statistics_of_a_known_case(self):
        with self.export() as export:
            export.kernel(0, 60, "a")
            export.kernel(40, 100, "a", stream=8)
            export.call(0, 200)
        with serve(self.path) as server:
            for selection, expected in ((["--track", "gpu"], (2, 120, 100, 50)),
                                        (["--track", "gpu:stream=8", "--time", "50/150"],
                                         (1, 50, 50, 50)), ([], (3, 320, 200, 100))):
                whole = records(server.statistics(*selection)["whole"]["tables"][0])
                self.assertEqual(pick(whole, "count", "total_ns", "active_ns", "active_pct"),
                                 [expected])

    def test_every_tab_equals_its_command(self):
        window = ["--time", "50ms/200ms"]
        with serve(self.sample()) as server:
            for selection in ([], window, [*window, "--track", "gpu:gpu=1", "--name", "gemm|'"],
                              ["--fold-names", "--kind", "nvtx"], [*window, "--edges", "inside"],
                              ["--nvtx", "forward"], ["--launched-in", "backward/2"]):
                for by in ("name", "kind"):
                    answer = server.statistics(*selection, by=by)
                    self.assertTrue(answer["tables"][0]["rows"])
                    self.assert_command_agrees(answer)
            answer = server.ask("statistics", selection=window, by="class", order="-active_ns",
                                limit=99, classes=["mine=gemm"], exclusive=True)
            self.assertIn("mine", [row["class"] for row in records(answer["tables"][0])])
            self.assert_command_agrees(answer)
            self.assertIn("--by class --class mine=gemm --exclusive", answer["command"])
            for query in ("why", "summary", "gpu_metrics", "functions", "functions:top-down"):
                answer = server.ask("report", query=query, selection=window, limit=100000)
                self.assertTrue(answer["tables"][0]["rows"])
                self.assert_command_agrees(answer)

    def test_tabs_suit_the_capture_and_each_can_be_opened(self):
        sample_report().write(profile := self.folder / "kernels.ncu-rep")
        for path, expected in (
                (profile, ["Metrics"]),
                (self.sample(), ["Why", "Ranks", "Where the time went", "Iterations", "GPU metrics",
                                 "Flame graph", "Functions", "Longest calls", "Idle gaps", "Frames",
                                 "Findings"])):
            with serve(path) as server:
                self.assertEqual([tab["title"] for tab in server.layout["tabs"]], expected)
                for tab in server.layout["tabs"]:
                    self.assertIn("tables", server.ask("report", query=tab["query"], limit=9))

    def test_what_if_and_short_names(self):
        with self.export() as export:
            write_chain(export)
        with serve(self.path) as server:
            answer = server.ask("report", query="why", limit=99, whatIf=["scale=0.5", "d d=0"])
            self.assert_command_agrees(answer)
            tables = {table["name"]: table for table in answer["tables"]}
            self.assertEqual(pick(records(tables["what_if"]), "predicted_ns"), [(360_000,)])
            self.assertEqual(tables["path"]["columns"][-1]["shortNames"], {SCALE: "scale<float>"})
            for query, changes in (("why", [7]), ("why", ["scale"]), ("summary", ["scale=1"])):
                self.assertEqual(server.post("report", query=query, limit=9, whatIf=changes).status,
                                 400)

    def test_the_path_is_that_of_the_selection_and_is_listed_for_the_view(self):
        with self.export() as export:
            write_chain(export, -1_000_000)
        with serve(self.path) as server:
            def pieces(start, end, *selection):
                return pick(server.ask("path", start=start, end=end, slices=1000,
                                       selection=selection)["pieces"],
                            "start", "end", "name", "tid", "stream")

            self.assertEqual(pieces(-500_000, -50_000),
                             [("-580000", "-100000", "scale<float>", None, "7"),
                              ("-100000", "0", "save", "100", None)])
            self.assertEqual(pieces(-2_000_000, 0, "--time", "-900us/-700us"),
                             [("-900000", "-700000", "load data", "100", None)])
            self.assertEqual(pieces(5, 9), [])
            for start, end, slices in ((5, 5, 1), (0, 9, 0), (0, 9, 10 ** 6), ("0:to=1", 9, 1)):
                self.assertEqual(server.post("path", start=start, end=end, slices=slices).status,
                                 400)

    def test_joined_pieces_keep_the_time_of_each_cause(self):
        with self.export() as export:
            for step in range(200):
                write_chain(export, 1_000_000 * step)
        with serve(self.path) as server:
            for selection, expected in (([], {"host": 500, "launches": 20, "kernels": 480}),
                                        (["--nvtx", "save"], {"host": 100})):
                answer = server.ask("path", start=0, end=200_000_000, slices=10,
                                    selection=selection)
                sums = map(sum, zip(*(piece["times"] for piece in answer["pieces"])))
                self.assertEqual({cause: ns for cause, ns in zip(answer["causes"], sums) if ns},
                                 {cause: 200_000 * us for cause, us in expected.items()})
                self.assertEqual(len(answer["pieces"]), 10)

    def test_details_show_any_argument_of_a_span(self):
        with self.export() as export:
            export.range(0, 9, "bare")
            export.range(10, 19, "unsigned", category=3, uint64Value=-1)
            export.range(20, 29, "real", doubleValue=0.25)
            export.range(30, 39, "text", jsonTextId=export.string('{"batch": 8}'))
            export.event("NEW_API", 0, 5, "call", queue="copy", bytes=4096)
        sample_report().write(profile := self.folder / "kernels.ncu-rep")
        with serve(self.path) as server:
            self.assertEqual([server.facts("nvtx", row) for row in range(4)],
                             [{}, {"category": "3", "payload": str(2 ** 64 - 1)},
                              {"payload": "0.25"}, {"payload": '{"batch": 8}'}])
            self.assertEqual(server.facts("new_api", 0), {"queue": "copy", "bytes": "4096"})
        with serve(profile) as server:
            self.assertEqual(server.facts("kernel", 0)["result"], "0")

    def test_a_cut_table_has_the_first_rows_of_the_whole(self):
        with serve(self.sample()) as server:
            every = records(server.statistics()["tables"][0])
            for order in ("-total_ns", "count", "name"):
                answer, column = server.statistics(order=order, limit=4), order.lstrip("-")
                self.assertEqual(pick(records(answer["tables"][0]), column),
                                 sorted(pick(every, column), reverse=order[0] == "-")[:4])
                self.assertEqual(answer["tables"][0]["rowCount"] + answer["leftOut"], len(every))

    def test_ties_at_the_cut_go_by_kind_and_name(self):
        names = [f"n{number * 7 % 30:02}" for number in range(30)]
        with self.export() as export:
            for number, name in enumerate(names):
                export.range(100 * number, 100 * number + 10, name)
                export.kernel(100 * number, 100 * number + 10, name)
        first = [("kernel", "n00"), ("kernel", "n01"), ("kernel", "n02")]
        with serve(self.path) as server:
            for order, expected in (
                    ("-active_ns", first), ("count", first),
                    ("-kind", [("nvtx", name) for _, name in first]),
                    ("-name", [("kernel", "n29"), ("nvtx", "n29"), ("kernel", "n28")])):
                table, = server.statistics(order=order, limit=3)["tables"]
                self.assertEqual(pick(records(table), "kind", "name"), expected)

    def test_ranks_merge_as_on_the_command_line(self):
        for rank, start in enumerate((1000, 5000)):
            with self.export(f"rank{rank}.sqlite") as export:
                export.kernel(start, start + 100 + 400 * rank, "work", pid=10 + rank)
        for flags, selection, expected in (
                ([], [], [(2, 600, 600)]), ([], ["--time", "0/2000"], [(1, 100, 100)]),
                (["--per-rank"], [], [(1, 100, 100), (1, 500, 500)]),
                (["--align", "start"], ["--time", "+0/+200"], [(2, 300, 300)])):
            with serve(self.folder, *flags) as server:
                self.assertEqual([file["rank"] for file in server.layout["files"]], ["0", "1"])
                answer = server.statistics(*selection)
                self.assertEqual(pick(records(answer["tables"][0]), "count", "total_ns",
                                      "window_ns"), expected)
                self.assert_command_agrees(answer)

    def test_repaired_rows_are_told(self):
        with self.export() as export:
            export.range(0, None, "open")
            export.kernel(0, 100)
        with serve(self.path) as server:
            self.assertRegex(" ".join(server.layout["notes"]), "1 nvtx row unclosed")

    def test_pictures_are_exact_on_any_clock(self):
        for origin in (1_700_000_000_000_000_001, -5_000_000_001):
            with self.export() as export:
                for start, end in ((0, 3), (4, 9), (100, 900)):
                    export.kernel(origin + start, origin + end)
            with serve(self.path) as server:
                self.assertEqual(server.layout["start"], str(origin))
                body = server.post("viewport", start=str(origin), shift=4, buckets=64, sources=[
                    {"file": 0, "track": server.track("kernel"), "lanes": 1}]).body
            items = [(start - origin, end - origin, count) for start, end, count
                     in struct.iter_unpack("=qq4xI8x", body[-64:])]
            self.assertEqual(items, [(4, 9, 2), (100, 900, 1)])

    def test_search_visits_every_match_in_both_directions(self):
        with self.export() as export:
            export.kernel(10, 20, "Step(1)")
            export.range(10, 30, "step(2)")
            export.range(5, 40, "a STEP(3)")
            export.call(0, 50, "step")
        with serve(self.path) as server:
            place, visited = "0", []
            for back in (False, False, False, False, True, True):
                found = server.ask("search", text="step(", back=back, **{"from": place})
                place = found["span"]
                visited.append((place["name"], found["position"], found["count"]))
        order = [("a STEP(3)", 1, 3), ("Step(1)", 2, 3), ("step(2)", 3, 3)]
        self.assertEqual(visited, [order[i] for i in (0, 1, 2, 0, 2, 1)])

    def test_requests_at_the_same_time_get_the_same_answers(self):
        requests = [("report", {"query": query, "limit": 99})
                    for query in ("summary", "gaps:rows=100")] + [
            ("statistics", {"order": "count", "limit": 99, "selection": ["--fold-names"]}),
            ("search", {"text": "gemm", "from": 0}), ("status", {}),
            ("details", {"file": 0, "track": 0, "row": 3}),
            ("viewport", {"start": 0, "shift": 20, "buckets": 300, "name": "gemm",
                          "sources": [{"file": 0, "track": 0, "lanes": 1}]})]
        with serve(self.sample()) as server, ThreadPoolExecutor(7) as pool:
            answers = list(pool.map(lambda own: server.post(own[0], **own[1]), requests * 4))
        self.assertEqual({answer.status for answer in answers}, {200})
        for (name, _), first, last in zip(requests, answers, answers[-len(requests):]):
            # Notes depend on which parts of the file have been read so far.
            self.assertEqual(*(json.loads(own.body)["tables"] if name == "report" else own.body
                               for own in (first, last)))

    @needs_traces
    def test_a_real_capture(self):
        with serve(TRACES / "training-2gpu" / "h100_2gpu_1s.sqlite") as server:
            answer = server.statistics("--track", "kernel:gpu=0", "--time", "155.7s/155.8s",
                                       by="kind")
            self.assertEqual(pick(records(answer["tables"][0]), "count", "total_ns"),
                             [(193, 2307772)])
            self.assert_command_agrees(server.statistics("--time", "155.7s/156.2s"))
