"""Metrics' units, accelerators' samples, congested ports and the payloads of generic events."""
from support import TRACES, Case, ask, needs_traces, pick, report, rows


class Units(Case):
    def test_by_name_and_by_size(self):
        cases = [("SM Active", 40, "%", 40),
                 ("SMs Active [Throughput %]", 40, "%", 40),
                 ("Compute Warps in Flight [Avg Warps per Cycle]", 12, "Avg Warps per Cycle", 12),
                 ("GPC Clock Frequency", 1_400_000_000, "Hz", 1_400_000_000),
                 ("SYS Clock Frequency [MHz]", 1_400_000_000, "Hz", 1_400_000_000),
                 ("GPC Clock Frequency [MHz]", 2_500_000_000 - 2 ** 32, "Hz", 2_500_000_000),
                 ("L2 Clock Frequency [MHz]", 1400, "MHz", 1400),
                 ("Cycles Active", 50_000, None, 50_000),
                 ("My Counter", 7, None, 7)]
        with self.export() as export:
            export.kernel(10, 20)
            for number, (name, value, _, _) in enumerate(cases):
                export.metric(0, number, name, [(10, value)])
        expected = [(name, unit, value) for name, _, unit, value in cases]
        for query, column in (("gpu_metrics", "mean"), ("gpu_metrics:by-kernel", "mean"),
                              ("gpu_metrics:trace", "value")):
            self.assertEqual(pick(report(self.path, query), "metric", "unit", column), expected)
        self.assertEqual(pick(rows("sql", self.path, "SELECT * FROM counters"),
                              "metric", "unit", "value"), expected)

    @needs_traces
    def test_a_report_of_2022(self):
        found = report(TRACES / "gpu-metrics" / "secondOptimization.nsys-rep", "gpu_metrics")
        self.assertEqual([row["unit"] for row in found], 2 * ["Hz"] + 20 * ["%"])


class Accelerators(Case):
    def test_the_last_sample_counts(self):
        with self.export() as export:
            export.metric(0, 0, "DLA0 Active", [(0, 40), (100, 40)], "SOC_METRICS")
        tables, notes = ask(self.path, ["accelerators"])
        self.assertEqual(pick(tables["accelerators"][""], "count", "active_ns", "active_pct"),
                         [(2, 80, 40)])
        self.assertIn("no real capture has confirmed", "".join(notes))


class Congestion(Case):
    def test_ports_are_told_apart(self):
        with self.export() as export:
            export.row("TARGET_INFO_NETWORK_METRICS", metricsListId=1, metricsIdx=2,
                       name="Send waits", unit="ticks/ms")
            for port in (3, 17):
                export.row("NET_IB_SWITCH_METRIC", start=port, end=100, globalId=255, portId=port,
                           metricsListId=1, metricsIdx=2, value=20_000 + port)
        self.assertEqual(pick(report(self.path, "network_congestion"), "Port", "Send wait rate"),
                         [(3, 20_003), (17, 20_017)])


class Payloads(Case):
    def read(self, *payloads):
        with self.export() as export:
            for time, data in enumerate(payloads):
                export.row("GENERIC_EVENTS", timestamp=time, typeId=1, data=data)
        tables, notes = ask(self.path, ["generic_events"])
        return [row["data"] for row in tables["generic_events"][""]], notes

    def test_what_strict_json_refuses(self):
        found, notes = self.read(
            '{"address":18446744073709551615,"n":1}', r'{"text":"a\u0000b","n":2}',
            r'{"a":NaN,"b":[-Infinity,1e999,-2.5e-3],"inf":"NaN \" 99999999999999999999"}')
        self.assertEqual(found, [{"address": "18446744073709551615", "n": 1},
                                 {"text": "a\0b", "n": 2},
                                 {"a": "NaN", "b": ["-Infinity", "1e999", -0.0025],
                                  "inf": 'NaN " 99999999999999999999'}])
        self.assertEqual(notes, [])

    def test_the_rest_stays_as_text_with_a_note(self):
        found, notes = self.read('{"cut":', "[1]")
        self.assertEqual(found, [{"(unparsed)": '{"cut":'}, {"(unparsed)": "[1]"}])
        self.assertEqual(len(notes), 1)
        self.assertIn("cannot be read as a JSON object", notes[0])
