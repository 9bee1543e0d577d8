"""Commands give the release's exit status and machine output."""
import catalogue
from builds import IS_EXHAUSTIVE, RELEASE, RELEASE_SOURCE, SCRATCH, shuffled, some
from captures import captures, draw, named, readable
from comparison import Comparison

# Values for the arguments of reports. A report's other arguments are switches.
VALUES = {"rows=": 7, "min=": 20000, "metric=": "(?i)sm|dram|pva", "result=": 0, "by=": "name",
          "ticks_threshold=": 100, "files=": "job", "rule=": "cuda_api_sync", "gap=": 1,
          "threshold=": 90, "chunks=": 7, "under=": "50us"}
QUERIES = [
    "SELECT * FROM spans ORDER BY 1, 2, 4, 5, 6, 7, 8, 9, 10, 11, 12 LIMIT 3000",
    "SELECT kind, name, count(*), sum(duration), active(start, end) AS active_ns FROM spans "
    "GROUP BY 1, 2",
    "SELECT * FROM launches ORDER BY start, end, pid, gpu, stream, name LIMIT 3000",
    "SELECT gpu, metric, type_id, count(*), sum(duration), max(value) FROM counters "
    "GROUP BY 1, 2, 3",
    "SELECT * FROM samples ORDER BY time, tid, cpu LIMIT 1000",
    "SELECT * FROM frames ORDER BY start, api",
    "SELECT pid(globalTid), tid(globalTid), count(*), :start, :end "
    "FROM CUPTI_ACTIVITY_KIND_RUNTIME GROUP BY 1, 2"]


def machine_format(*seed):
    return ["-f", shuffled(["json", "csv"], seed)[0]]


def bucket(capture):
    return max((capture.end - capture.start) // 17, 1)


def spread(seed, suitable, *, whole, each, selections=lambda own: own.shared_selections()):
    """Pairs of a capture and flags: `whole` without a selection, and `each` for each selection."""
    yield from ((capture, []) for capture in draw(suitable, whole, seed))
    for label in sorted({label for capture in suitable for label in selections(capture)}):
        having = [capture for capture in suitable if label in selections(capture)]
        for capture in draw(having, each, (seed, label)):
            yield capture, selections(capture)[label]


def having(report):
    return [capture for capture in readable() if report in capture.reports]


def with_argument(report, argument, capture):
    if argument == "every=":
        return f"{report}:every={bucket(capture)}"
    if argument == "range=":
        return f"{report}:range={capture.range if ':' not in capture.range else 'train'}"
    return f"{report}:{argument}{VALUES[argument] if argument.endswith('=') else ''}"


def stats(capture, query, flags):
    """A list of metrics' samples has millions of rows."""
    return ["stats", capture.path, "-r", query, *flags, *machine_format(query, capture),
            *(["--limit", 20000] if query.endswith("_metrics:trace") else [])]


def all_selections(capture):
    return capture.selections


class Reports(Comparison):
    def test_each_alone_on_whole_captures(self):
        self.assert_same_answers(
            stats(capture, report, []) for report in catalogue.reports(RELEASE)
            for capture in draw(having(report), 10, report) + draw(
                [own for own in readable() if report not in own.reports], 2, report))

    def test_each_alone_under_selections(self):
        self.assert_same_answers(
            stats(capture, report, flags) for report in catalogue.reports(RELEASE)
            for capture, flags in some(
                list(spread(report, having(report), whole=0, each=1, selections=all_selections)),
                18 if len(having(report)) > 1 else 5, report))

    def test_arguments(self):
        """Only generated captures are asked for their environment."""
        self.assert_same_answers(
            stats(capture, with_argument(report, argument, capture), flags)
            for report, arguments in catalogue.reports(RELEASE).items() for argument in arguments
            for suitable in [[own for own in having(report)
                              if (argument != "environment" or own.is_generated)
                              and (argument != "range=" or own.range)]]
            for seed in [(report, argument)]
            for capture, flags in [*spread(seed, suitable, whole=2, each=0), *some(
                list(spread(seed, suitable, whole=0, each=1, selections=all_selections)), 3, seed)])

    def test_several_in_one_run(self):
        commands = []
        for capture in readable():
            reports = shuffled(capture.reports - {"gpus"}, capture)
            for label in [None, *some(capture.selections, 0 if capture.is_slow else 1, capture)]:
                flags = [*capture.selections.get(label, []), "--limit", 200, "-f", "json"]
                commands.append(["stats", capture.path, *flags])
                commands.append(["stats", capture.path, "-r", ",".join(reports), *flags])
        self.assert_same_answers(commands)

    def test_reports_of_your_own(self):
        self.assert_same_answers(
            stats(capture, query, ["--report-dir", RELEASE_SOURCE / "examples/reports", *flags])
            for capture in named("/sample.sqlite", "/h100_2gpu_1s.sqlite")
            for query in ("stream_time:min_ns=5000", "registers")
            for flags in ([], capture.selections["wide"]))


class Commands(Comparison):
    def test_summary_and_info(self):
        self.assert_same_answers([
            *([command, capture.path, "-f", "json"]
              for command in ("summary", "info") for capture in captures()),
            *(["summary", capture.path, *flags, *machine_format(capture)]
              for capture, flags in spread("summary", readable(), whole=0, each=2)),
            *(["summary", capture.path, "--limit", 30, "--timeunit", "us", "-f", "jsonl"]
              for capture in some(readable(), 5, "summary"))])

    def test_active(self):
        self.assert_same_answers(
            ["active", capture.path, "--by", by, *flags, *machine_format(by, capture),
             *(["--every", bucket(capture)] if by in ("gpu", "all") else [])]
            for by in ("kind,name", "gpu", "stream", "process,thread", "rank", "all")
            for capture, flags in spread(by, having("active"), whole=6, each=1))

    def test_analyze(self):
        suitable = having("analyze")
        self.assert_same_answers([
            *(["analyze", capture.path, *flags, *machine_format(capture)] for capture, flags in
              spread("analyze", suitable, whole=8, each=1, selections=all_selections)),
            *(["analyze", capture.path, "-r", rule, *flags, *machine_format(rule, capture)]
              for rule in [*catalogue.rules(RELEASE), "gpu_gaps:gap=1:rows=5"]
              for capture in draw(suitable, 5, rule)
              for label in [None, *some(capture.selections, 1, (rule, capture))]
              for flags in [capture.selections.get(label, [])])])

    def test_diff(self):
        pairs = [pair for pair in (
            named("/mfu_2gpu_before.sqlite", "/mfu_2gpu_after.sqlite"),
            named("/baseline_nvtx.nsys-rep", "/secondOptimization.nsys-rep"),
            named("nsys0.sqlite", "nsys1.nsys-rep"),
            named("/fa3_before_n4096_full.ncu-rep", "/db_full_after_n4096_full.ncu-rep"),
            named("/saxpy-2ranks", "/saxpy-2ranks"), named("/cluster", "/sample.sqlite"),
            named("/sample.sqlite", "/poolformer.sqlite")) if len(pair) == 2]
        self.assert_same_answers(
            ["diff", before.path, after.path, *flags, *machine_format(before)]
            for before, after in pairs
            for flags in [[], ["--per", before.range or "step"], ["--gate", 1],
                          *(["--gate", 5, "--gate-on", measure]
                            for measure in ("wall", "idle", "exposed_communication")),
                          *some(before.shared_selections().values(), 5, before)])

    def test_sql(self):
        files = [capture for capture in readable()
                 if not capture.is_folder and (IS_EXHAUSTIVE or not capture.is_slow)]
        self.assert_same_answers([
            *(["sql", capture.path, query, *flags, *machine_format(query, capture)]
              for query, report in zip(QUERIES, ("active", "active", "cuda_kern_exec_sum",
                                                 "gpu_metrics", "functions", "frames",
                                                 "cuda_api_sum"))
              for suitable in [[own for own in files if report in own.reports]]
              for capture, flags in some(list(spread(query, suitable, whole=8, each=1)), 12,
                                         query)),
            *(["sql", capture.path, "--scratch", "-f", "csv",
               "DELETE FROM StringIds WHERE id > 9; SELECT count(*) FROM StringIds"]
              for capture in named("/sample.sqlite", "/julia/report1.nsys-rep"))])

    def test_pm(self):
        profiles = [capture for capture in readable() if capture.is_profile]
        variants = [[], ["--result", "0,2"], ["--metric", "dram"], ["--time", "1us/4us"],
                    ["--all-samples"], ["--absolute"], ["--time=-5us/", "--edges", "inside"],
                    ["--name", "^[a-r]"], ["--gpu", 1]]
        self.assert_same_answers([
            *(["pm", action, capture.path, *flags, *machine_format(action, capture)]
              for action in ("list", "stats", "timeline", "raw", "stalls") for capture in profiles
              for flags in [[], *some(variants, 4, (action, capture))]),
            *(["pm", "timeline", capture.path, "-f", "svg"] for capture in profiles),
            ["pm", "metrics", "--chip", "GA100", "--metric", "^lts__t_sectors$", "-f", "json"],
            ["pm", "plan", "--chip", "GA100", "lts__throughput", "-f", "json"]])

    def test_export(self):
        self.assert_same_answers(
            ["export", capture.path, "--to", target, "-o", "-", *flags]
            for target, report, count in (
                ("perfetto", "active", 24), ("folded", "active", 8), ("html", "active", 3),
                ("folded:gpu", "cuda_gpu_sum", 20), ("folded:cpu", "functions", 12))
            for capture, flags in some(list(spread(target, having(report), whole=10, each=1)),
                                       count, target))

    def test_refusals(self):
        sample, = named("/sample.sqlite")
        self.assert_same_answers([
            ["summary", SCRATCH / "absent.sqlite"], ["summary", __file__], ["absent"],
            ["stats", sample.path, "-r", "absent"], ["stats", sample.path, "-r", "gaps:absent"],
            ["diff", sample.path], ["sql", sample.path, "SELECT absent"],
            ["pm", "list", sample.path],
            *([command, sample.path, *flags, "-f", "json"]
              for command in ("summary", "active", "stats", "analyze")
              for flags in (["--absent"], ["--time", "9h/10h"], ["--time", "soon"], ["--name", "("],
                            ["--nvtx", "absent"], ["--nvtx", "step/999"], ["--kind", "absent"],
                            ["--gpu", 77]))])

    def test_corrected_results(self):
        families, mixed, sample = named("/families.sqlite", "/mixed-ranks", "/sample.sqlite")
        self.assert_same_answers([
            stats(families, "steps:train::step", []),
            ["stats", families.path, "-r", "cuda_api_sum,steps:absent,gaps", "-f", "json"],
            ["stats", families.path, "-r", "active,gpus", "-f", "json"],
            ["diff", mixed.path, sample.path, "-f", "json"],
            *(stats(capture, query, flags)
              for capture in named("/kernels.ncu-rep", "/ncu-cutlass/report.ncu-rep")
              for query, flags in (("pm_stats:result=0,2", []),
                                   ("pm_stats", ["--time=-5us/-1ns"]),
                                   ("pm_timeline", ["--time=-5us/-1ns"])))])
