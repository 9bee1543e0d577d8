"""What `nspan record` captures of programs whose behaviour is known, and what other tools see."""
import platform
import re
import signal
import sys
import unittest
from collections import Counter

from recording import HOST, MS, NVTX, PID, TID, Recording, needs_nvtx, printed, works
from support import BUILD, pick, report, run

needs_stacks = unittest.skipUnless(platform.machine() == "x86_64", "stacks need x86-64")


@needs_nvtx
class Nvtx(Recording):
    def test_ranges_marks_domains_payloads_and_names(self):
        done = self.record("--", NVTX, "everything")
        (before,), (inside,), (after,) = (self.times(done, word)
                                          for word in ("before", "inside", "after"))
        ranges = {name: rest for name, *rest in self.sql(
            "SELECT coalesce(text, value), start, end, eventType, domainId FROM NVTX_EVENTS "
            "LEFT JOIN StringIds ON id = textId WHERE end IS NOT NULL")}
        outer, wide, crossing = (ranges[name] for name in ("outer", "wide é中😀", "registered"))
        order = [before, outer[0], inside, crossing[0], *wide[:2], outer[1], after, crossing[1]]
        self.assertEqual(order, sorted(order))
        self.assertEqual([outer[2:], crossing[2:], ranges["handed"][2:]],
                         [[59, 0], [59, 1], [60, 0]])
        self.assertIn("library:registered", run("stats", self.path, "-r", "nvtx_sum").stdout)
        self.assertEqual(self.sql(
            "SELECT category, color, value FROM NVTX_EVENTS e JOIN ThreadNames t "
            "ON t.globalTid = endGlobalTid JOIN StringIds ON id = nameId"),
            [(7, 0xff00ff00, "the thread that ends ranges")])
        self.assertEqual(self.sql("SELECT category, text FROM NVTX_EVENTS WHERE eventType = 33"),
                         [(7, "seven")])
        for column, *expected in (
                ("uint64Value", "UNSIGNED_INT64", 2 ** 40), ("int64Value", "INT64", -5),
                ("doubleValue", "DOUBLE", 0.25), ("uint32Value", "UNSIGNED_INT32", 4000000000),
                ("int32Value", "INT32", -6), ("floatValue", "FLOAT", 1.5)):
            self.assertEqual(self.sql(f"SELECT text, {column} FROM NVTX_EVENTS "
                                      f"WHERE {column} IS NOT NULL"), [tuple(expected)])
        self.assertIn(("not \ufffd UTF-8",), self.sql("SELECT text FROM NVTX_EVENTS"))

    def test_threads_and_a_child_lose_nothing(self):
        self.record("--", NVTX, "many", 60_000)
        self.assertEqual(self.sql(f"SELECT text, count(end), count(DISTINCT {TID}), "
                                  f"count(DISTINCT {PID}) FROM NVTX_EVENTS GROUP BY text"),
                         [("all", 1, 1, 1), ("step", 180_000, 3, 2)])
        self.assert_sound()

    def test_a_killed_program_leaves_everything(self):
        self.record("--", NVTX, "killed", 500, status=128 + signal.SIGKILL)
        self.assertEqual(self.sql("SELECT text, count(*), count(end) FROM NVTX_EVENTS GROUP BY 1"),
                         [("last", 1, 0), ("step", 500, 500)])

    def test_a_child_s_unclosed_range_ends_with_it(self):
        self.record("--", "sh", "-c", '"$0" killed; "$1" sleeps', NVTX, HOST)
        (end,), = self.sql("SELECT end FROM NVTX_EVENTS")
        self.assertLess(end, self.calls("nanosleep")[0][0])

    def test_from_python(self):
        """As Python's packages do, it loads a library that has NVTX compiled in."""
        self.record("--", sys.executable, "-Sc", "import ctypes, sys\n"
                    "ctypes.CDLL(sys.argv[1]).annotate(b'from Python')",
                    BUILD / "tests/record/libnvtx_module.so")
        self.assertEqual(self.sql("SELECT text, eventType FROM NVTX_EVENTS"), [("from Python", 59)])


class OsCalls(Recording):
    def test_each_sleep_lies_between_the_program_s_own_readings(self):
        done = self.record("--", HOST, "sleeps", 5)
        sleeps = self.calls("nanosleep")
        self.assertEqual(len(sleeps), 6)
        for before, (start, end), after in zip(self.times(done, "before"), sleeps,
                                               self.times(done, "after")):
            self.assertTrue(before <= start <= end - 2 * MS <= after - 2 * MS)

    def test_the_threshold(self):
        self.record("--os-threshold", "100s", "--", HOST, "sleeps")
        self.assertEqual(self.sql("SELECT name FROM sqlite_master WHERE name = 'OSRT_API'"), [])

    @unittest.skipUnless(works("strace", "true"), "strace is absent or not allowed")
    def test_the_calls_are_those_that_strace_sees(self):
        command = ("dd", "if=/dev/zero", "of=/dev/null", "bs=777", "count=40", "status=none")
        log = run("-e", "trace=read,write", *command, program="strace").stderr
        seen = Counter(re.findall(r"^(\w+)\(.* = 777$", log, re.M))
        self.record("--os-threshold", "0", "--", *command)
        self.assertEqual({name: self.calls(name, "returnValue").count((777,)) for name in seen},
                         seen)
        self.assertEqual(len(seen), 2)

    @needs_stacks
    def test_children_have_their_own_calls_and_stacks(self):
        for traced in ("osrt,output", "osrt,output,sched"):  # with and without the kernel's help
            children = printed(self.record("--trace", traced, "--", HOST, "forks"), "child")
            sleeps = [(pid, self.frames("OSRT_CALLCHAINS", chain))
                      for pid, chain in self.calls("nanosleep", f"{PID}, callchainId")[1:]]
            self.assertEqual([pid for pid, _ in sleeps],
                             [children[0]] * 2 + [children[1]] * 3 + [children[2]])
            for _, frames in sleeps:
                self.assertEqual(frames[:3] + frames[-1:], ["nanosleep", "nap", "outer", "_start"])
            self.assertIn((children[2], "replaced"), self.sql("SELECT pid, name FROM PROCESSES"))
            self.assert_sound()

    def test_threads_have_names_and_a_call_that_never_returns_is_kept(self):
        self.record("--trace", "osrt", "--", HOST, "threads", 20)
        names = dict(self.sql("SELECT globalTid, value FROM ThreadNames "
                              "JOIN StringIds ON id = nameId"))
        self.assertEqual(Counter(names[tid] for tid, in self.calls("nanosleep", "globalTid")),
                         {"worker": 20, "host_subject": 1})
        (tid, end, result), = self.calls("pthread_cond_wait", "globalTid, end, returnValue")
        self.assertEqual((names[tid], result), ("waiter", None))
        self.assertGreaterEqual(end, self.calls("nanosleep")[-1][1])

    def test_a_crash(self):
        self.record("--", "sh", "-c", f'ulimit -c 0; exec "$0" dies {signal.SIGSEGV:d}', HOST,
                    status=128 + signal.SIGSEGV)
        self.assertEqual([len(self.calls(name)) for name in ("nanosleep", "pthread_cond_wait")],
                         [1, 1])

    def test_a_signal_handler_that_interrupts_the_recorder_loses_nothing(self):
        done = self.record("--os-threshold", "0", "--", HOST, "signals", 30_000)
        self.assertEqual([len(self.calls("read")), len(self.calls("write"))],
                         [30_000, *printed(done, "handled")])
        self.assert_sound()


class Samples(Recording):
    def burn(self):
        done = self.record("--sample-rate", 500, "--", HOST, "burns", 100, flags=())
        if "perf_event_open" in done.stderr:
            self.skipTest("perf events are not allowed")
        if "overflowed" in done.stderr:
            self.skipTest("the kernel's buffers are too small for this machine's load")
        return done

    def test_samples_and_scheduling(self):
        done = self.burn()
        self.assertRegex(done.stderr, r"Sampled functions(.*\n){2,4}.* hot ")
        counts = dict(pick(report(self.path, "functions"), "symbol", "self_samples"))
        self.assertAlmostEqual(counts["hot"] / (counts["hot"] + counts["warm"]), 0.75, delta=0.1)
        (asleep, awake), = self.calls("nanosleep")
        in_function = ("SELECT min(start), max(start), min(e.id) FROM COMPOSITE_EVENTS e JOIN "
                       "SAMPLING_CALLCHAINS c ON c.id = e.id AND stackDepth = 0 JOIN StringIds s "
                       "ON s.id = symbol WHERE value = ?")
        (_, last_hot, sample), = self.sql(in_function, "hot")
        self.assertTrue(last_hot < asleep < awake < self.sql(in_function, "warm")[0][0])
        if platform.machine() == "x86_64":
            frames = self.frames("SAMPLING_CALLCHAINS", sample)
            self.assertEqual(frames[:3] + frames[-1:], ["hot", "burns", "main", "_start"])

        switches = self.sql("SELECT start, isSchedIn FROM SCHED_EVENTS ORDER BY rowid")
        self.assertEqual([is_in for _, is_in in switches], [1, 0] * (len(switches) // 2))
        self.assertTrue(any(asleep < time < awake and not is_in for time, is_in in switches))
        # A virtual machine's host can take time from a thread that counts as running.
        running = sum(-time if is_in else time for time, is_in in switches)
        self.assertGreater(running, 0.9 * printed(done, "cpu")[0])
        for time, in self.sql("SELECT start FROM COMPOSITE_EVENTS WHERE start > ?", switches[0][0]):
            self.assertTrue(max(switch for switch in switches if switch[0] <= time)[1], time)

    def test_a_thread_that_runs_throughout_a_short_recording_is_not_idle(self):
        done = self.record("--delay", "50ms", "--duration", "200us", "--sample-rate", 20_000, "--",
                           HOST, "burns", 25, flags=())
        if "perf_event_open" in done.stderr or "overflowed" in done.stderr:
            self.skipTest("perf events are not allowed, or their buffers are too small")
        tables = [name for name, in self.sql("SELECT name FROM sqlite_master")]
        if "COMPOSITE_EVENTS" not in tables:
            self.skipTest("the program had no CPU just then")
        (first, last), = self.sql("SELECT min(start), max(start) FROM COMPOSITE_EVENTS")
        switches = self.sql("SELECT start, isSchedIn FROM SCHED_EVENTS ORDER BY rowid")
        self.assertEqual((switches[0][1], switches[-1][1]), (1, 0))
        self.assertTrue(0 <= switches[0][0] <= first <= last <= switches[-1][0] <= 200_000)

    @unittest.skipUnless(works("perf", "stat", "-e", "cpu-clock", "true"),
                         "perf is absent or not allowed")
    def test_the_counts_are_those_of_perf_record(self):
        self.burn()
        run("record", "-qNB", "-o", "data", "-e", "cpu-clock", "-F", 500, HOST, "burns", 100,
            program="perf", cwd=self.folder)
        theirs = Counter(run("script", "-i", "data", "-F", "ip,sym", program="perf",
                             cwd=self.folder).stdout.split())
        ours = dict(pick(report(self.path, "functions"), "symbol", "self_samples"))
        for name in ("hot", "warm"):
            self.assertAlmostEqual(ours[name] / theirs[name], 1, delta=0.4)
