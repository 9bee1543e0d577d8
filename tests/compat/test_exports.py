"""What the release stored opens whole, and the current build stores the same."""
import shlex
import sqlite3
from contextlib import closing

import differences
from builds import CURRENT, IS_EXHAUSTIVE, RELEASE, SCRATCH, in_parallel, run, some
from captures import draw, named, readable
from comparison import Comparison
from corrections import for_release

SCHEMAS = ("released", "current")


def export(build, capture, flags, path):
    flags = for_release(capture, flags) if build is RELEASE else flags
    return run(build, "export", capture.path, "--to", "sqlite", "-o", path, *flags)


def connect(released, current):
    database = sqlite3.connect(":memory:", uri=True)
    for schema, path in zip(SCHEMAS, (released, current)):
        database.execute(f"ATTACH ? AS {schema}", [path.as_uri() + "?immutable=1"])
    database.text_factory = lambda text: text.decode(errors="surrogateescape")
    return closing(database)


def is_same_row_for_row(database, table, columns):
    """The quick check, which stays inside SQLite."""
    same = " AND ".join(f"a.{column} IS b.{column}" for column in columns)
    return len(set(database.execute(
        f"SELECT count(*), (SELECT count(*) FROM released.{table}), "
        f"(SELECT count(*) FROM current.{table}) FROM released.{table} a "
        f"JOIN current.{table} b ON a.rowid = b.rowid WHERE {same}").fetchone())) == 1


def table_difference(database, table):
    columns, current = ([f'"{row[1]}"' for row in
                         database.execute(f"PRAGMA {schema}.table_info({table})")]
                        for schema in SCHEMAS)
    found = differences.in_order(columns, current, table)
    if found or is_same_row_for_row(database, table, columns):
        return found
    listed = ", ".join(columns)
    rows = [database.execute(f"SELECT {listed} FROM {schema}.{table} ORDER BY {listed}").fetchall()
            for schema in SCHEMAS]
    return None if rows[0] == rows[1] else differences.in_list(*rows, table)


def file_difference(released, current):
    with connect(released, current) as database:
        tables = database.execute("SELECT name FROM released.sqlite_master WHERE type = 'table'")
        return next(filter(None, (table_difference(database, f'"{table}"')
                                  for table, in tables.fetchall())), None)


class Exports(Comparison):
    @classmethod
    def setUpClass(cls):
        """Has the release write captures, whole and under selections."""
        files = [own for own in readable() if not own.is_folder and not own.is_profile]
        whole = dict.fromkeys([*named("/sample.sqlite", "/families.sqlite"),
                               *named("/jacobi/report1.qdrep"),
                               *some([own for own in files if IS_EXHAUSTIVE or not own.is_slow],
                                     10, "exports")])
        wanted = [(capture, []) for capture in whole]
        for label in sorted({label for own in files for label in own.shared_selections()}):
            wanted += [(capture, capture.selections[label]) for capture in
                       draw([own for own in files if label in own.selections], 1, label)]
        cls.stored = [(capture, flags,
                       SCRATCH / f"stored-{'part' if flags else 'whole'}-{number}-"
                                 f"{capture.path.parent.name}-{capture.path.stem}.sqlite")
                      for number, (capture, flags) in enumerate(wanted)]
        cls.answers = in_parallel(lambda case: export(RELEASE, *case), cls.stored)

    def test_the_current_build_writes_the_same_tables_and_rows(self):
        def compare(pair):
            (capture, flags, path), released = pair
            own = path.with_suffix(".current")
            found = differences.in_answers(released, export(CURRENT, capture, flags, own),
                                           differences.in_presence)
            if not found and not released.status:
                found = file_difference(path, own)
            own.unlink(missing_ok=True)
            return (shlex.join(map(str, ["nspan", "export", capture.path, "--to", "sqlite", "-o",
                                         path, *flags])), found)

        self.assert_no_differences(in_parallel(compare, zip(self.stored, self.answers)))

    def test_a_file_of_the_release_gives_the_same_answers(self):
        commands, origins = [], {}
        for capture, flags, path in self.stored:
            if not path.exists():
                continue
            origins[path] = shlex.join(map(str, [capture.path, *flags]))
            commands += [[command, path, "-f", "json"] for command in ("info", "summary")]
            commands.append(["active", path, "--by", "kind,name", "-f", "csv"])
            commands += [["stats", path, "-r", report, "-f", "json"]
                         for report in some(sorted(capture.reports), 3, path.name)]
        try:
            self.assert_same_answers(commands)
        except AssertionError as failure:
            self.fail("\n".join([str(failure), *(
                f"{path.name} is the release's export of {origin}"
                for path, origin in origins.items() if str(path) in str(failure))]))
