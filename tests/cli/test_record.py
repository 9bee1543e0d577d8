"""`nspan record` runs the program as it would run alone, and controls what is recorded."""
import os
import pty
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import unittest

from recording import HOST, NVTX, PID, PROGRAMS, Recording, needs_nvtx, works
from support import NSPAN, SANITIZE, notes_of, pick, query, report, rows, run


def without_glibc_s_signals(status):
    """It keeps 32 and 33 for itself, and changes them as it spawns a process or a thread."""
    return re.sub(r"\b[0-9a-f]{16}\b", lambda mask: hex(int(mask[0], 16) & ~(3 << 31)), status)


class Running(Recording):
    def test_the_file_is_marked_and_holds_no_environment(self):
        spool = self.folder / "spool"
        spool.mkdir()
        done = self.record("--", HOST, "sleeps", "--token=hunter2", flags=(),
                           env={**os.environ, "KEY": "hunter2", "TMPDIR": str(spool)})
        self.assertEqual(done.stdout, "")
        self.assertIn(f"wrote {self.path}", done.stderr)
        self.assertIn("To dig further", done.stderr)
        self.assertNotIn("nsys", done.stderr)
        self.assertNotIn(b"hunter2", self.path.read_bytes())
        facts = dict(pick(rows("info", self.path)["file"], "key", "value"))
        self.assertEqual((facts["recording format"], facts["program"], facts["host"]),
                         ("1", str(HOST), socket.gethostname()))
        (started,), = self.sql("SELECT utcEpochNs FROM TARGET_INFO_SESSION_START_TIME")
        self.assertLess(abs(time.time() - started / 1e9), 120)
        self.assertEqual(sorted(self.folder.rglob("*")), [self.path, spool])
        self.assertIn("nvtx in --trace", run("stats", self.path, "-r", "nvtx_sum").stderr)
        self.assert_sound()

    def test_a_recording_of_nothing_has_no_window(self):
        done = self.record("--trace", "none", "--sample", "none", "--", "true", flags=())
        self.assertIn("no events were captured; record for longer", done.stderr)

    def test_status_input_and_output_pass_through(self):
        done = self.record("--", "sh", "-c", "cat; echo oh >&2; exit 7", input="in\n", status=7)
        self.assertEqual((done.stdout, done.stderr), ("in\n", "oh\n"))
        self.assertEqual(pick(report(self.path, "process_output"), "stream", "content"),
                         [("stdout", "in\n"), ("stderr", "oh\n")])

    def test_the_program_s_flags_are_its_own(self):
        for dashes in (["--"], []):
            self.assertEqual(self.record(*dashes, "echo", "-o", "x", "--", "-q", "--help").stdout,
                             "-o x -- -q --help\n")

    def test_long_output_passes_whole_and_is_kept_in_part(self):
        done = self.record("--", "head", "-c", 5 << 20, "/dev/zero")
        self.assertEqual(len(done.stdout), 5 << 20)
        self.assertIn("first 4 MiB of stdout", run("info", self.path).stdout)

    def test_signals_and_limits_are_the_program_s_own(self):
        script = "ulimit -n; grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd"
        alone, recorded = (run("-c", f'ulimit -Sn 500; exec "$@" sh -c "{script}"', "sh", *words,
                               program="sh").stdout
                           for words in ((), (NSPAN, "record", "-qo", self.path, "--")))
        self.assertEqual(without_glibc_s_signals(recorded), without_glibc_s_signals(alone))

    def test_output_that_cannot_be_passed_on_gets_a_note(self):
        with open("/dev/full", "w") as full:
            done = self.record("--", "echo", flags=(), stdout=full)
        self.assertIn("stdout could not be passed on: No space", done.stderr)

    def test_a_closed_pipe_ends_the_program(self):
        done = run("-c", '{ "$0" record -qo "$1" -- yes; echo $? >&2; } | head -1', NSPAN,
                   self.path, program="sh")
        self.assertEqual((done.stdout, done.stderr), ("y\n", f"{128 + signal.SIGPIPE}\n"))

    def test_a_process_that_is_left_behind_can_still_print(self):
        script = ('mkfifo ready; (echo >ready; while [ -d "$NSPAN_SPOOL" ]; do sleep 0.01; done; '
                  "echo late) & read line <ready")
        self.assertEqual(self.record("--", "sh", "-c", script).stdout, "late\n")
        self.assertIn("still running", run("info", self.path).stdout)

    def test_ctrl_c_in_a_terminal(self):
        pid, terminal = pty.fork()
        if not pid:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execv(NSPAN, [NSPAN, "record", "-qo", self.path, "--", "sh", "-c",
                             "[ -t 1 ] && echo terminal; exec sleep 100"])
        self.addCleanup(os.close, terminal)
        self.assertIn(b"terminal", os.read(terminal, 100))
        os.write(terminal, b"\x03")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), 128 + signal.SIGINT)
        self.assertIn("terminal", report(self.path, "process_output")[0]["content"])

    def start(self, *words):
        process = subprocess.Popen([NSPAN, "record", "-o", self.path, *words], encoding="utf-8",
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE)
        self.addCleanup(process.communicate, timeout=60)
        return process

    def test_a_signal_to_nspan_goes_to_the_program(self):
        process = self.start("--", "sh", "-c", "echo ready; read line")
        process.stdout.readline()
        process.terminate()
        self.assertEqual(process.wait(), 128 + signal.SIGTERM)
        self.assertTrue(self.path.exists())

    def test_with_a_duration_the_file_comes_while_the_program_goes_on(self):
        process = self.start("--duration", "20ms", "--", "sh", "-c", "read line; exit 4")
        self.assertIn("goes on", next(line for line in process.stderr if "wrote" in line))
        self.assertEqual(self.sql("SELECT duration FROM ANALYSIS_DETAILS"), [(20_000_000,)])
        process.stdin.write("\n")
        process.stdin.flush()
        self.assertEqual(process.wait(), 4)

    def test_a_delay_leaves_out_the_start(self):
        done = self.record("--delay", "30ms", "--", HOST, "sleeps", 40)
        before, after = self.times(done, "before"), self.times(done, "after")
        sleeps = self.calls("nanosleep")
        self.assertGreaterEqual(sleeps[0][0], 0)
        self.assertGreaterEqual(len(sleeps), sum(time >= 0 for time in before) + 1)
        self.assertLessEqual(len(sleeps), sum(time >= 0 for time in after) + 1)

    @needs_nvtx
    def test_a_capture_range(self):
        for is_registered in (0, 1):
            self.record("--capture-range", "nvtx:wanted", "--", NVTX, "phases", is_registered)
            found = self.sql("SELECT coalesce(text, value), start, end FROM NVTX_EVENTS "
                             "LEFT JOIN StringIds ON id = textId ORDER BY start")
            (duration,), = self.sql("SELECT duration FROM ANALYSIS_DETAILS")
            self.assertEqual([name for name, *_ in found], ["wanted", "step", "step"])
            self.assertEqual(found[0][1:], (0, duration - 1))

    def test_refusals(self):
        self.path.write_text("earlier")
        for words, phrase, status in (
                (("--", "./absent"), "cannot run ./absent", 127), (("--", "/"), "cannot run", 126),
                (("--delay", "100s", "true"), "ended within --delay", 1),
                (("--capture-range", "nvtx:x", "true"), "no NVTX range was named 'x'", 1),
                (("-o", "no/folder", "echo"), "cannot write no/folder.sqlite", 1),
                (("-o", "%q{UNSET}", "echo"), "UNSET is not set", 2),
                (("-o", "a%", "echo"), "%p", 2),
                (("--trace", "mpi", "echo"), "'mpi'", 2), (("--delay", "5", "echo"), "10s", 2),
                (("--sample", "gpu", "echo"), "'gpu'", 2), ((), "PROGRAM", 2),
                (("-t", "osrt", "--capture-range", "nvtx:x", "echo"), "needs nvtx", 2)):
            self.assert_refused(("record", "-q", "-o", self.path, *words), phrase, status=status,
                                cwd=self.folder)
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["earlier"])

    @unittest.skipUnless(shutil.which("mpirun"), "there is no mpirun")
    def test_a_file_for_each_rank(self):
        run("--oversubscribe", "-np", 2, NSPAN, "record", "-qo", "%q{OMPI_COMM_WORLD_RANK}%%%h.%p",
            "--", HOST, "sleeps", program="mpirun", cwd=self.folder,
            env={**os.environ, "OMPI_ALLOW_RUN_AS_ROOT": "1",
                 "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"})
        paths = sorted(self.folder.iterdir())
        found = [query(path, f"SELECT rank, {PID} FROM MPI_RANKS")[0] for path in paths]
        self.assertEqual([path.name for path in paths],
                         [f"{rank}%{socket.gethostname()}.{found[rank][1]}.sqlite"
                          for rank in (0, 1)])
        self.assertEqual([rank for rank, _ in found], [0, 1])
        self.assertIn(("nanosleep", 2),
                      pick(rows("active", self.folder, "--by", "name"), "name", "count"))


class Losses(Recording):
    def test_a_static_program_gets_a_message(self):
        done = self.record("--", PROGRAMS / "static_subject", "sleeps", flags=())
        self.assertEqual(sum("statically linked" in note for note in notes_of(done)), 1)
        self.assert_lacks("statically linked")

    @unittest.skipIf(SANITIZE, "LeakSanitizer does not work under strace")
    @unittest.skipUnless(works("strace", "true"), "strace is absent or not allowed")
    def test_without_perf_events_the_rest_is_recorded(self):
        done = run("-o", "log", "-e", "inject=perf_event_open:error=EACCES", NSPAN, "record", "-o",
                   self.path, "--", HOST, "sleeps", program="strace", cwd=self.folder)
        self.assertRegex(done.stderr, "Permission denied.*(perf_event_paranoid|CAP_PERFMON)")
        self.assertIn("Permission denied", run("stats", self.path, "-r", "functions").stderr)
        self.assertEqual(len(self.calls("nanosleep")), 1)

    @needs_nvtx
    def test_lost_events_are_counted_and_no_range_spans_the_gap(self):
        self.record("--trace", "nvtx", "--", NVTX, "starved", 1000)
        lost = self.assert_lacks("could not open")["count"]
        (name, kept), = self.sql("SELECT text, count(*) FROM NVTX_EVENTS GROUP BY text")
        self.assertEqual(name, "step")
        # Of the 2,006 events, the two outermost and at most one push were written but unpaired.
        self.assertIn(2006 - 2 * kept - lost, (2, 3))

    @needs_nvtx
    def test_a_limit_on_file_sizes_does_not_kill_the_program(self):
        self.record("--", "sh", "-c", 'ulimit -f 16; exec "$0" many 5000', NVTX)
        self.assert_lacks("could not open")

    @needs_nvtx
    @unittest.skipUnless(works("unshare", "-rm", "mount", "-t", "tmpfs", "none", "/mnt"),
                         "no small file system can be mounted")
    def test_a_full_disk_stops_the_recording_and_not_the_program(self):
        (self.folder / "small").mkdir()
        done = run("-rm", "sh", "-c", 'mount -t tmpfs -o size=20m none small; TMPDIR=small "$@"; '
                   "mv small/* .", "sh", NSPAN, "record", "-qo", "small/capture", "--", NVTX,
                   "timed", 100_000, program="unshare", cwd=self.folder)
        self.assertIn("ranges", done.stdout)
        self.assert_lacks("No space left")
        self.assertTrue(1000 < self.sql("SELECT count(*) FROM NVTX_EVENTS")[0][0] < 100_000)

    def test_damaged_buffers(self):
        """The program leaves copies of its own, each with other bytes changed."""
        script = """if True:
            import os, pathlib, random
            spool = pathlib.Path(os.environ["NSPAN_SPOOL"])
            chunks = [path.read_bytes() for path in sorted(spool.glob("[0-9]*"))]
            random.seed(1)
            for number in range(10000, 10400):
                chunk = bytearray(random.choice(chunks).rstrip(bytes(1))[:20000] + bytes(64))
                for _ in range(random.choice((1, 3, 30))):
                    at = random.randrange(min(len(chunk), random.choice((200, 20000))))
                    chunk[at] = random.choice((0, 1, 127, 128, 255, random.randrange(256)))
                (spool / str(number)).write_bytes(chunk[:random.choice((9, 300, None, None))])
            os.mkfifo(spool / "20000")"""
        self.record("--", "sh", "-c", '"$0" burns 5; "$1" everything; "$2" kinds; "$2" steps 2; '
                    '"$3" -Sc "$4"', HOST, NVTX, PROGRAMS / "cuda_subject", sys.executable, script,
                    flags=("-q",))
        self.assertIn("damaged", run("stats", self.path, "-r", "health").stdout)
        run("summary", self.path)
