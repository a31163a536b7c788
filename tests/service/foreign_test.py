"""An imported run affects only itself."""

import json
import shutil
from copy import deepcopy

from support import Case, sql

TABLES = ("run_ends", "launches", "trials", "finals", "thresholds", "lineups")
TUNE = ("--kernel", "xaxpy", "-n", 65536, "--evaluations", 2, "--seed", 1)
FUTURE = "2099-01-01T00:00:00.000Z"
TUNED_SET = {"Xaxpy.VW": 1, "Xaxpy.WGS": 32, "Xaxpy.WPT": 1}


class Foreign(Case):
    @classmethod
    def setUpClass(cls):
        """A winner, and a workload whose one call has a set of its own."""
        cls.original = Case()
        cls.original.setUp()
        cls.addClassCleanup(cls.original.doCleanups)
        tuner, database = cls.original.tuner, cls.original.database
        tuner(*TUNE)
        calls = cls.original.write("calls.csv", b"routine,n\naxpy,4096\n")
        tuner("--workload", calls, "--evaluations", 1)
        lineup = json.loads(sql(database, "SELECT lineup FROM lineups")[0][0])
        lineup |= {"sets": [TUNED_SET], "single_serves": ["axpy"]}
        lineup["calls"][0] |= {"set": 0, "own_ms": 30, "times_ms": [1], "plain_ms": [1]}
        sql(database, "UPDATE lineups SET lineup = ?", json.dumps(lineup))
        tuner("verify", "--all")
        cls.export = json.loads(tuner("export", "--format", "json", "--output", "-"))

    def setUp(self):
        super().setUp()
        shutil.copy(self.original.database, self.database)

    def copy_of(self, kernel, /, **changes):
        """As an export of that one run, under another id."""
        export = deepcopy(self.export)
        run = next(r for r in export["runs"] if (r["kernel"], r["command"]) == (kernel, "tune"))
        export["runs"] = [run | {"id": "foreign", "started_at": FUTURE} | changes]
        for table in TABLES:
            rows = [row for row in export[table] if row["run_id"] == run["id"]]
            export[table] = [row | {"run_id": export["runs"][0]["id"]} for row in rows]
        return export

    def local_state(self):
        plan = [line for line in self.tuner("run", "--", "env").split("\n") if "xaxpy" in line]
        self.assertTrue(plan)
        self.tuner("best")
        self.tuner("compare")
        self.tuner("report", "--output", "-")
        [file] = self.json("export", "--format", "clblast", "--output", "out")["files"]
        winners = [winner for winner in self.json("best") if not winner["imported_from"]]
        return plan, winners, (self.folder / file).read_text()

    def assert_is_harmless(self, export, keeps_plan=True):
        before = self.local_state()
        self.take_in(json.dumps(export).encode())
        after = self.local_state()
        self.assertEqual(after[1:], before[1:])
        if keeps_plan:
            self.assertEqual(after[0], before[0])
        self.assertIn("Xaxpy", self.tuner("export", "--format", "header", "--output", "-"))

    def test_a_workload_that_this_release_cannot_read(self):
        edits = (
            lambda run, lineup: run["arguments"].update(family="trsv"),
            lambda run, lineup: run["arguments"].clear(),
            lambda run, lineup: run.update(precision=0),
            lambda run, lineup: lineup["calls"][0]["shape"].update(routine="gemmt"),
            lambda run, lineup: lineup["calls"][0]["shape"].update(n="many"),
            lambda run, lineup: lineup["calls"][0]["shape"].pop("n"),
            lambda run, lineup: lineup["sets"][0].update({"Xaxpy.NEW": 1}),
            lambda run, lineup: lineup["sets"][0].update({"Xaxpy.WGS": "wide"}),
            lambda run, lineup: lineup["single_serves"].append("axpby"),
        )
        for i, edit in enumerate(edits):
            with self.subTest(i):
                export = self.copy_of("workload", id=f"foreign-{i}")
                edit(export["runs"][0], export["lineups"][0]["lineup"])
                self.assert_is_harmless(export)
        self.assertEqual(len(self.json("verify", "--all")), 2)

    def test_a_workload_does_not_take_a_local_ones_calls(self):
        export = self.copy_of("workload")
        lineup = export["lineups"][0]["lineup"]
        lineup |= {"sets": [], "single_serves": []}
        lineup["calls"][0] |= {"set": -1, "times_ms": [], "plain_ms": []}
        self.assert_is_harmless(export, keeps_plan=False)
        [local, foreign] = self.json("best", "--kernel", "workload")
        self.assertEqual((local["verified"], foreign["verified"]), (True, False))
        self.assertIn("Xaxpy", self.tuner("run", "--", "env"))

    def test_a_winner_that_cannot_be_checked(self):
        unknown_parameter = self.copy_of("xaxpy", id="parameter")
        for row in unknown_parameter["finals"] + unknown_parameter["trials"]:
            row["configuration"]["NEW"] = "yes"
        self.assert_is_harmless(unknown_parameter)
        self.assert_is_harmless(self.copy_of("xaxpy", id="kernel", kernel="xaxpby"))
        self.assert_is_harmless(self.copy_of("xaxpy", id="size", arguments={"n": 2**40}))
        self.assertEqual(len(self.json("verify", "--all")), 2)
        self.json(*TUNE)

    def test_a_failed_check_withdraws_no_local_winner(self):
        for i, changes in enumerate(({}, {"software_id": "another"})):
            export = self.copy_of("xaxpy", id=f"foreign-{i}", command="verify", **changes)
            export["finals"] = []
            for trial in export["trials"]:
                trial |= {"status": "wrong result", "purpose": "verification"}
            self.assert_is_harmless(export)

    def test_a_local_verify_has_the_last_word_on_an_imported_winner(self):
        self.database = self.folder / "other.db"
        failure = self.copy_of("xaxpy", id="failure", command="verify") | {"finals": []}
        for trial in failure["trials"]:
            trial |= {"status": "crashed", "purpose": "verification"}
        winner = self.copy_of("xaxpy", started_at="2020-01-01T00:00:00.000Z")
        self.take_in(json.dumps(winner).encode(), json.dumps(failure).encode())
        self.assertIn("failed a check", self.tuner("best"))
        self.tuner("verify", "--all")
        self.assertTrue(self.json("best")[0]["verified"])

        plan = self.tuner("run", "--", "env")
        newer = self.copy_of("xaxpy", id="newer")
        for row in newer["finals"] + newer["trials"]:
            row["configuration"]["WGS"] = 8
        self.take_in(json.dumps(newer).encode())
        self.assertEqual([winner["verified"] for winner in self.json("best")], [False, True])
        self.assertEqual(self.tuner("run", "--", "env"), plan)

    def test_rows_for_a_local_run_go_into_a_copy(self):
        [(run,)] = sql(self.database, "SELECT id FROM runs WHERE kernel = 'xaxpy' LIMIT 1")
        export = self.copy_of("xaxpy", id=run)
        export["trials"] += [
            trial | {"sequence": 100 + trial["sequence"], "status": "wrong result"}
            for trial in export["trials"]
        ]
        self.assert_is_harmless(export)
        added = "SELECT count(*) FROM trials JOIN imports USING (run_id) WHERE sequence >= 100"
        self.assertEqual(sql(self.database, added), [(len(export["trials"]) // 2,)])
        self.assertEqual(self.json("import", "0.json")["new_results"], 0)

    def test_a_failure_bars_no_candidate_from_a_search(self):
        export = self.copy_of("xaxpy") | {"finals": []}
        for trial in export["trials"]:
            trial["status"] = "wrong result"
        self.database = self.folder / "other.db"
        self.take_in(json.dumps(export).encode())
        self.assertEqual(self.json(*TUNE)["reused"], 0)

    def test_damaged_text_in_an_imported_row(self):
        before = self.local_state()
        for kernel in ("xaxpy", "workload"):
            self.take_in(json.dumps(self.copy_of(kernel, id=kernel)).encode())
        for table, column, key in (
            ("lineups", "lineup", "run_id"),
            ("finals", "samples", "run_id"),
            ("runs", "arguments", "id"),
        ):
            damage = f"UPDATE {table} SET {column} = '{{[' WHERE {key} IN ('xaxpy', 'workload')"
            sql(self.database, damage)
            self.assertEqual(self.local_state(), before)
