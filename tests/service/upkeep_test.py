"""Looking after a database: runs, show, remove, names, peaks, and what a driver update changes."""

import json
import subprocess

from support import TUNER, Case, axpy_file, eventually, sql

TABLES = "runs run_ends launches trials finals thresholds lineups imports digests devices".split()
AXPY = ("--kernel", "xaxpy", "-n", 65536, "--evaluations", 2)


class Upkeep(Case):
    def ids(self, *flags):
        return [run["id"] for run in self.json("runs", *flags)]

    def remove(self, answer, *flags):
        words = [TUNER, "remove", "--db", self.database, *flags]
        return subprocess.run(words, input=answer, capture_output=True, text=True, timeout=60)

    def test_a_run_is_listed_by_its_file_and_shown_with_the_compilers_whole_log(self):
        problem = self.own_kernel(4)
        warnings = "".join(f"#warning remark{i}\n" for i in range(40))
        source = (self.folder / "scale.cl").read_text().replace("#error", warnings + "#error")
        self.write("scale.cl", source.encode())
        summary = self.json("--kernel", problem)
        self.take_in(axpy_file("Card", [1, 2]))
        own, imported = self.tuner("runs").splitlines()[1:]
        self.assertRegex(own, summary["run"][:8] + ".* tune .* scale.json$")
        self.assertRegex(imported, " import +2 +Card +xaxpy")
        shown = self.tuner("show", summary["run"][:5].upper(), "--failed")
        self.assertRegex(shown, "(?s)build failed +WORK=3.*remark0.*remark39")
        self.assertNotIn(" ok ", shown)
        self.assertNotIn("remark39", summary["causes"]["build failed"])
        whole = self.json("show", summary["run"])
        self.assertEqual(whole["winner"]["parameters"], summary["best"]["parameters"])
        self.assertEqual(len(whole["trials"]), self.json("runs")[0]["trials"])
        self.assertIn("no run 'zzzz'", self.tuner("show", "zzzz", status=2))

    def test_a_kernel_that_never_builds_leaves_its_log(self):
        problem = self.own_kernel(2)
        self.write("scale.cl", b"#warning first\n#error second\n")
        self.tuner("--kernel", problem, status=1)
        self.assertIn("first", self.tuner("show", self.ids()[0]))

    def test_remove_says_what_will_go_and_asks(self):
        self.take_in(axpy_file("Card A", [1, 2]), axpy_file("Card B", [1, 2, 3]))
        for answer in ("", "n\n", "yesterday\n"):
            refused = self.remove(answer, "--device", "card b")
            self.assertRegex(refused.stdout, "(?s)1 run with 3 trials.*Card B")
            self.assertEqual((refused.returncode, len(self.ids())), (1, 2))
        for flags in ([], ["--device", ""], ["--run", ""], ["--precision", "32"], ["--device=C3"]):
            self.assertEqual(self.remove("y\n", *flags).returncode, 2, flags)
        self.assertEqual(self.remove(" Y\n", "--device", "card b").returncode, 0)
        self.assertEqual([winner["device"] for winner in self.json("best")], ["Card A"])
        self.tuner("import", "1.json")
        self.assertEqual(len(self.ids()), 2)

    def test_a_kernel_goes_with_its_dispatch_table_and_leaves_no_row(self):
        self.tuner("--kernel", "xaxpy", "--evaluations", 1)
        self.tuner(*AXPY)
        self.assertEqual(len(self.json("remove", *AXPY[:4], "--yes")["runs"]), 1)
        self.assertEqual(len(self.json("remove", "--kernel", "xaxpy", "--yes")["runs"]), 2)
        for table in TABLES:
            self.assertEqual(sql(self.database, f"SELECT count(*) FROM {table}"), [(0,)], table)

    def test_removing_a_failed_check_does_not_bring_its_winner_back(self):
        tuned = self.json(*AXPY)["run"]
        self.tuner("verify", "--kernel", "xaxpy")
        check = self.ids()[0]
        self.assertIn("1 run ", self.remove("", "--run", check).stdout)
        sql(self.database, "UPDATE trials SET status = 'wrong result' WHERE run_id = ?", check)
        removed = self.json("remove", "--run", check, "--yes")["runs"]
        self.assertEqual(
            [(run["id"], run["withdrawn"]) for run in removed], [(check, False), (tuned, True)]
        )

    def test_a_removed_run_returns_with_no_pull_and_no_push(self):
        server = self.serve()
        self.take_in(axpy_file("Card A", [1, 2]), axpy_file("Card B", [1, 2]))
        self.tuner("push", server.url)
        self.tuner("remove", "--device", "Card A", "--yes")
        self.assertEqual(self.json("pull", server.url)["runs"], 0)
        route = f"/runs/{self.ids()[0]}"
        self.assertFalse(server.done("DELETE", route + "?dry_run=true")["removed"])
        self.assertEqual(len(server.get("/winners")), 2)
        self.assertTrue(server.done("DELETE", route)["removed"])
        self.assertEqual(self.json("push", server.url)["runs"], 0)
        self.assertEqual(server.upload(axpy_file("Card B", [1, 2]))["removed_runs"], 1)
        self.assertEqual([winner["device"] for winner in server.get("/winners")], ["Card A"])
        self.assertEqual(server.ask("DELETE", route)[0], 404)
        self.assertEqual(server.ask("DELETE", "/runs")[0], 400)
        server.done("DELETE", "/runs?kernel=xaxpy")
        self.assertEqual(server.get("/runs")["total"], 0)

    def test_a_name_is_shown_and_taken_and_travels(self):
        self.take_in(axpy_file("Card", [1, 2]), axpy_file("Card 2", [1, 2]))
        self.tuner("name", 0, "card")
        self.tuner(*AXPY, "--device", "CARD")
        self.assertEqual([w["device_label"] for w in self.json("best", "--device=card")], ["card"])
        self.assertIn("card, ", self.tuner("devices"))
        for words in (("Card 2", "Card"), (0, "12"), (0, "all"), (0, "a\nb"), (0, "B\udcfcro")):
            self.tuner("name", *words, status=2)
        server = self.serve()
        self.tuner("push", server.url)
        here = server.get("/best?kernel=xaxpy&n=65536&device=0")
        self.assertEqual(here["device_label"], "card")
        server.done("PUT", f"/devices/{here['device_id']}?label=node+7")
        self.assertEqual(server.get("/best?kernel=xaxpy&device=node+7")["run"], here["run"])
        self.tuner("name", "card", "")
        self.assertEqual(self.json("devices")[0]["label"], "")

    def test_remove_takes_no_more_than_was_named(self):
        self.take_in(*(axpy_file(card, [1]) for card in ("Card", "Card Ti", "Labrador")))
        self.tuner("name", 0, "lab")
        for flags in (["--device=lab"], ["--kernel=xaxpy", "-m", "77"]):
            self.assertIn("no such run", self.tuner("remove", *flags, "--yes", status=2))
        self.assertEqual(len(self.json("remove", "--device=card", "--yes")["runs"]), 1)

    def test_an_imported_set_that_failed_goes_with_its_check(self):
        failing = axpy_file(self.json("devices")[0]["name"], [1]).replace(b"64", b"8192")
        self.take_in(failing)
        self.tuner("verify", "--all", status=1)
        self.assertEqual(len(self.json("remove", "--run", self.ids()[0], "--yes")["runs"]), 2)

    def test_an_import_takes_no_name_that_is_in_use(self):
        for card, database in (("Card A", self.database), ("Card B", "other.db")):
            self.tuner("import", self.write("in.json", axpy_file(card, [1])), "--db", database)
            self.tuner("name", card, "gpu", "--db", database)
        self.tuner("import", "other.db")
        self.assertEqual([run["device"] for run in self.json("runs", "--device=gpu")], ["Card A"])

    def test_peaks_are_measured_once_and_a_winner_is_a_share_of_them(self):
        limit = self.json(*AXPY)["limit"]
        peaks = self.json("devices")[0]["peaks"]
        self.assertEqual(sorted(peaks), ["gb_per_s", "gflops_32"])
        self.assertEqual((limit["bound"], limit["peak"]), ("bandwidth", peaks["gb_per_s"]))
        problem = json.loads(self.own_kernel(2).read_text())
        problem["KernelSpecification"]["Operations"] = 1024
        self.tuner("--kernel", self.write("scale.json", json.dumps(problem).encode()))
        self.assertEqual(self.json("devices")[0]["peaks"], peaks)
        own, axpy = self.json("best")
        self.assertAlmostEqual(own["gflops"], 1024 / own["time_ms"] / 1e6)
        self.assertAlmostEqual(own["limit"]["share"], own["gflops"] / peaks["gflops_32"])
        self.assertAlmostEqual(axpy["limit"]["share"], axpy["gb_per_s"] / peaks["gb_per_s"])

    def test_verify_all_times_each_winner_and_the_history_has_both_drivers(self):
        tuned = self.json(*AXPY)
        self.write("calls.csv", b"routine,n,count\ndot,300000,5\ndot,4000,50\n")
        self.tuner("--workload", "calls.csv", "--evaluations", 4)
        driver = self.json("devices")[0]["driver"]
        sql(
            self.database,
            "UPDATE devices SET identity = 'old', driver = '0.1',"
            " description = json_set(description, '$.driver', '0.1')",
        )
        checks = self.json("verify", "--all")
        timing = next(each["timing"] for each in checks if each["kernel"] == "xaxpy")
        self.assertEqual(
            (timing["stored_time_ms"], timing["stored_driver"]), (tuned["best"]["time_ms"], "0.1")
        )
        for each in checks:
            self.assertGreater(each["timing"]["time_ms"] * each["timing"]["baseline_ms"], 0)
        history = self.serve(database=self.database).get("/history?kernel=xaxpy")
        self.assertEqual(
            [(each["command"], each["driver"], each["time_ms"]) for each in history],
            [("verify", driver, timing["time_ms"]), ("tune", "0.1", timing["stored_time_ms"])],
        )

    def test_the_service_logs_refusals_uploads_and_failed_jobs(self):
        server = self.serve()
        server.ask("GET", "/no%0Awhere")
        server.done("POST", "/upload?name=mine.json", axpy_file("Card", [1, 2]))
        job = server.done("POST", "/jobs", {"kernel": "xgemm", "budget": "1s"})
        eventually(lambda: server.get(f"/jobs/{job['id']}")["state"] == "failed")
        log = server.log.read_text()
        self.assertIn("Refused GET /api/v1/no%0Awhere from 127.0.0.1 with 404: there is no", log)
        self.assertRegex(log, "127.0.0.1 uploaded 'mine.json' .*: 2 results, 2 of them new")
        self.assertRegex(log, job["id"] + " has failed: .*budget")
