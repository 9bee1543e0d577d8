"""Even where a capture's times and ids make no sense, the path covers the window and replays."""
import json
import os
import random

from support import Case, in_parallel, run, synthetic

SEEDS = range(int(os.environ.get("NSPAN_SEEDS", 30)))
CALLS = ("cudaLaunchKernel cudaLaunchKernel cudaMemcpy cudaMemcpyAsync cudaMemset cudaFree "
         "cudaStreamSynchronize cudaDeviceSynchronize cudaEventSynchronize cudaEventRecord "
         "cudaStreamWaitEvent cudaEventQuery cudaEventQuery").split()


def write_noise(path, seed):
    noise = random.Random(seed)
    unit = noise.choice((1, 1000, 100_000))

    def times():
        start = noise.randrange(2000)
        return start * unit, (start + noise.choice((0, 1, 5, 30, 400))) * unit

    with synthetic.Export(path) as export:
        for pid in (100, 200):
            for stream in (7, 8, 9):
                export.stream(stream, noise.choice((1, 2, 3)), pid=pid)
        for _ in range(80):
            pid = noise.choice((100, 200))
            thread = dict(pid=pid, tid=pid + noise.randrange(3))
            call = export.call(*times(), noise.choice(CALLS), **thread)
            work = dict(pid=pid, stream=noise.choice((7, 8, 9)), device=noise.randrange(2))
            export.kernel(*times(), noise.choice(("gemm", "ncclDevKernel_AllReduce")),
                          correlation=noise.choice((call, call, call - 1, None)), **work)
            noise.choice((
                lambda: export.copy(*times(), correlation=call, **work),
                lambda: export.sync(*times(), 1, call, event=noise.randrange(3), **work),
                lambda: export.event_record(noise.randrange(3), call, **work),
                lambda: export.range(*times(), "step", **thread),
                lambda: export.event("OSRT_API", *times(), "sem_wait", **thread),
                lambda: export.event("PROFILER_OVERHEAD", *times(), "flush", **thread),
                lambda: export.row(
                    "MPI_OTHER_EVENTS", **dict(zip(("start", "end"), times())),
                    globalTid=synthetic.global_id(**thread),
                    textId=export.string(noise.choice(("MPI_Barrier", "MPI_Recv"))))))()
    return f"{600 * unit}/{900 * unit}"


class Incoherent(Case):
    def check(self, seed):
        paths = [self.folder / f"{seed}_rank{rank}.sqlite" for rank in range(2)]
        window = [write_noise(path, 2 * seed + rank) for rank, path in enumerate(paths)][0]
        for words in (paths[:1], paths, (paths[0], "--time", window)):
            words = (*words, "-f", "json", "--limit", 0)
            text = run("why", *words, "--what-if", ".=1").stdout
            tables = json.loads(text)
            length = tables["what_if"][0]["window_ns"]
            self.assertEqual([tables["what_if"][0]["predicted_ns"],
                              *(sum(row["path_ns"] for row in tables[name])
                                for name in ("causes", "path"))], [length] * 3, words)
            gains = [row["gain_ns"] or 0 for row in tables["path"]]
            gains += [row["at_stake_ns"] for row in json.loads(run("analyze", *words).stdout)
                      if "rank" not in row]
            self.assertTrue(0 <= min(gains) <= max(gains) <= length, words)
        self.assertEqual(run("why", *words, "--what-if", ".=1",
                             env={**os.environ, "NSPAN_LOAD": "whole"}).stdout, text, words)

    def test_random_captures(self):
        self.assertEqual(len(list(in_parallel(self.check, SEEDS))), len(SEEDS))
