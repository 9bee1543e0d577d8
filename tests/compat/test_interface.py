"""Every command, flag, report, argument, column, rule and format of the release still exists."""
import catalogue
from amendments import AMENDMENTS
from builds import CURRENT, RELEASE, ROOT, in_parallel
from captures import named
from comparison import Comparison
from corrections import CORRECTIONS, OMISSIONS
from differences import in_order


def still_there(what, released, current):
    return [(f"{what} {name}", None if name in current else "is gone") for name in released]


class Interface(Comparison):
    def test_commands(self):
        self.assert_no_differences(
            still_there("command", catalogue.commands(RELEASE), catalogue.commands(CURRENT)))

    def test_flags(self):
        outcomes = []
        for command in catalogue.commands(RELEASE):
            current = catalogue.flags(CURRENT, command)
            for flag, takes in catalogue.flags(RELEASE, command).items():
                outcomes.append((f"nspan {command} {flag}",
                                 "is gone" if flag not in current else
                                 None if current[flag] in (takes, "optional") else
                                 f"its value was '{takes}' and is '{current[flag]}'"))
        self.assert_no_differences(outcomes)

    def test_reports_and_their_arguments(self):
        released, current = catalogue.reports(RELEASE), catalogue.reports(CURRENT)
        outcomes = still_there("report", released, current)
        for name in released.keys() & current.keys():
            outcomes += still_there(f"{name}'s argument", released[name], current[name])
        self.assert_no_differences(outcomes)

    def test_tables_and_columns(self):
        def compare(name):
            current = catalogue.columns(CURRENT, name) if name in catalogue.reports(CURRENT) else {}
            return [(f"nspan reports {name}",
                     in_order(columns, current.get(table, []), table or "the table"))
                    for table, columns in catalogue.columns(RELEASE, name).items()]

        self.assert_no_differences(sum(in_parallel(compare, catalogue.reports(RELEASE)), []))

    def test_aliases_run_the_same_reports(self):
        aliases = in_parallel(lambda name: catalogue.aliases(RELEASE, name),
                              catalogue.reports(RELEASE))
        self.assert_same_answers(["stats", capture.path, "-r", alias, "-f", "csv"]
                                 for alias in sum(aliases, [])
                                 for capture in named("/families.sqlite"))

    def test_rules(self):
        self.assert_no_differences(
            still_there("rule", catalogue.rules(RELEASE), catalogue.rules(CURRENT)))

    def test_formats_and_their_options(self):
        sample, = named("/sample.sqlite")
        self.assert_same_answers(
            ["stats", sample.path, "-r", "cuda_gpu_mem_size_sum,gaps:rows=3", "-f", name + option]
            for name, options in catalogue.formats(RELEASE).items()
            for option in ["", ":time=us", ":mem=KiB",
                           *(f":{own}{'x' * own.endswith('=')}" for own in options)])

    def test_words_that_no_list_shows(self):
        sample, = named("/sample.sqlite")
        self.assert_same_answers([
            [], ["--version"], ["-V"], ["-h"], ["help"], ["help", "stats"],
            [sample.path, "-f", "json"], ["stats", "--help-reports", "ALL"],
            *(["generate", what] for what in ("man", "bash", "zsh"))])

    def test_the_docs_list_each_correction(self):
        page = (ROOT / "docs" / "compatibility.md").read_text(encoding="utf-8")
        self.assertEqual([own.title for own in CORRECTIONS + OMISSIONS + AMENDMENTS
                          if own.title not in page], [])
