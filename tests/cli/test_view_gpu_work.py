"""What the viewer's server says of ranges on the GPU, of matches, of ranks and of their clocks."""
import json
import random
import struct

from support import Case, synthetic
from cluster import COMPUTE, DELAY, FIRST_STEP, TRANSFER, write_cluster
from test_view import records, serve
from viewer_captures import write_busy, write_queued

ITEM = struct.Struct("=qqIIiBBBB")
COMPUTING, COPYING, WAITING, COMMUNICATING, IN_MPI, UNKNOWN, AWAITED = range(7)


def items(server, source, **request):
    body = server.post("viewport", sources=[source], **request).body
    length, = struct.unpack_from("=Q", body)
    return list(ITEM.iter_unpack(body[8 + length + -length % 8:]))


def states(server, file, gpu, start, shift, buckets, **more):
    body = server.post("states", lines=[{"file": file, "gpu": gpu}], start=start, shift=shift,
                       buckets=buckets, **more).body
    return [sum(body[state::7]) / 255 * 2 ** shift for state in range(7)]


class Ranges(Case):
    def test_projections_equal_a_search_of_every_launch(self):
        for seed in range(4):
            chance, launches, expected = random.Random(seed), [], []
            with self.export() as export:
                for _ in range(600):
                    tid, gpu, at = map(chance.choice, ((1, 2), (0, 1), range(9000)))
                    call = (at + 1, at + 1 + chance.choice((1, 5, 300)))
                    begin = call[1] + chance.randrange(900)
                    work = (begin, begin + 1 + chance.randrange(50))
                    export.kernel(*work, device=gpu, correlation=export.call(*call, tid=tid))
                    launches.append((tid, gpu, call, work))
                for _ in range(80):
                    tid, start = chance.choice((1, 2)), chance.randrange(9000)
                    end = start + chance.choice((10, 200, 8000))
                    export.range(start, end, "range", tid=tid, style=synthetic.START_END)
                    for gpu in range(2):
                        own = [work for thread, device, (first, last), work in launches
                               if (thread, device) == (tid, gpu) and start <= first <= last <= end]
                        if own:
                            expected.append((gpu, min(own)[0], max(last for _, last in own)))
            with serve(self.path) as server:
                found = [(int(track["gpu"]), *item[:2])
                         for track in server.layout["files"][0]["projections"] for item in
                         items(server, {**track, "file": 0}, start=0, shift=0, buckets=16000)]
            self.assertEqual(sorted(found), sorted(expected), seed)

    def test_instances_drop_a_running_number_and_keep_one_that_repeats(self):
        names = ["einsum, op_id = 1", "einsum, op_id = 2", "blocks.0.attn", "blocks.0.attn",
                 "blocks.1.attn", "once 5"]
        with self.export() as export:
            for i, name in enumerate(names):
                export.range(10 * i, 10 * i + 5, name)
        with serve(self.path) as server:
            found = [server.ask("details", file=0, track=server.track("nvtx"), row=row)
                     for row in (1, 2, 5)]
        self.assertEqual([[tuple(own[key].values()) for key in ("instances", "foldedInstances")]
                          for own in found],
                         [[("einsum", True, 2, 1), ("einsum", True, 2, 1)],
                          [("blocks.0.attn", False, 2, 0), ("blocks.N.attn", True, 3, 0)],
                          [("once 5", False, 1, 0), ("once", True, 1, 0)]])

    def test_a_range_and_its_projection_lead_to_each_other_and_count_once(self):
        with self.export() as export:
            write_queued(export)
        with serve(self.path) as server:
            details = server.ask("details", file=0, track=server.track("nvtx"), row=1)
            shadow, = details["projections"]
            back, = server.ask("details", **shadow)["projections"]
            self.assertEqual((shadow["start"], shadow["end"], back["start"]),
                             ("54000", "57000", "20000"))
            self.assertEqual(server.ask("search", text="reduce", **{"from": 0})["count"], 3)


class Finding(Case):
    def setUp(self):
        super().setUp()
        with self.export() as export:
            write_busy(export)

    def stream(self, server):
        return next(own["track"] for own in server.layout["files"][0]["tracks"]
                    if (own["kind"], own["stream"]) == ("kernel", "7"))

    def test_every_bucket_with_a_match_has_an_item_that_is_not_dimmed(self):
        with serve(self.path) as server:
            grid = dict(start=0, shift=13, buckets=123)
            found = items(server, {"file": 0, "track": self.stream(server), "lanes": 1},
                          search="TINY", withHits=True, **grid)
            counts = server.ask("hits", text="TINY", **grid)["counts"]
        expected = [sum(1000 * i >> 13 == bucket for i in range(1000)) for bucket in range(123)]
        self.assertEqual(counts, expected)
        self.assertEqual([(item[0] >> 13, item[3]) for item in found if not item[7]],
                         [(bucket, count) for bucket, count in enumerate(expected) if count])

    def test_neighbours(self):
        with serve(self.path) as server:
            def step(origin, back=False):
                return server.ask("neighbour", file=0, tracks=[{"track": self.stream(server)}],
                                  back=back, **{"from": origin})["span"]

            first = step(4500)
            self.assertEqual([span["start"] for span in (first, step(first), step(first, True))],
                             ["5000", "5010", "4010"])
            self.assertIsNone(step(step(0), True))
            self.assertEqual(server.post("neighbour", file=0, tracks=[{"track": 9999}],
                                         **{"from": 0}).status, 400)

    def test_a_list_says_how_many_rows_it_leaves_out(self):
        with serve(self.path) as server:
            few, every = (server.ask("report", query="gaps:rows=100", selection=[], limit=9999,
                                     **more)["tables"][0] for more in ({}, {"rows": 5000}))
        self.assertEqual([(own["rowCount"], own["leftOut"]) for own in (few, every)],
                         [(100, 900), (1000, 0)])


class Ranks(Case):
    def test_waiting_is_not_work_and_the_late_rank_is_awaited(self):
        skews = write_cluster(self.folder, 4, straggler=2)
        with serve(self.folder) as server:
            for rank, skew in enumerate(skews):
                time = states(server, rank, "0", FIRST_STEP + skew, 14, 6200)
                is_late = rank == 2
                for state, step in ((COMPUTING, COMPUTE + DELAY * is_late), (COPYING, 0),
                                    (WAITING, DELAY * (not is_late)), (COMMUNICATING, TRANSFER),
                                    (AWAITED, DELAY * is_late), (UNKNOWN, 0), (IN_MPI, 0)):
                    self.assertAlmostEqual(time[state] / 10, step, delta=60000, msg=(rank, state))

    def test_each_request_may_name_another_alignment(self):
        skews = write_cluster(self.folder, 3, straggler=1)
        with serve(self.folder) as server:
            def first_step(**more):
                layout = server.ask("status", **more)["layout"]
                track = next(own["track"] for own in layout["files"][2]["tracks"]
                             if own["kind"] == "nvtx")
                return int(server.ask("span", file=2, track=track, row=0, **more)["start"])

            self.assertAlmostEqual(first_step(align="collective"), FIRST_STEP + skews[0],
                                   delta=3000)
            self.assertEqual(first_step(), FIRST_STEP + skews[2])
            answer = server.ask("statistics", selection=["--rank", "2"], by="kind", order="count",
                                limit=9, total=True, align="collective")
            self.assertIn(" --align collective ", answer["command"])
            self.assertEqual((answer["ranks"], records(answer["tables"][1])[0]["count"]),
                             ([["2", "3"]], 50))
            self.assertEqual(server.post("status", align="nvtx:x").status, 400)

    def test_an_alignment_that_fails_leaves_the_first_one_working(self):
        for rank in range(2):
            with self.export(f"rank{rank}.sqlite") as export:
                export.kernel(0, 10 + rank)
        with serve(self.folder) as server:
            refusal = server.post("status", align="collective")
            self.assertEqual(refusal.status, 400)
            self.assertRegex(refusal.body, b"collective")
            self.assertEqual(json.loads(server.post("status").body)["layout"]["align"], "none")
