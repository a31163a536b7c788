import json

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import alert_is_present
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait
from support import Case, axpy_file, eventually, sql

MARKUP = '</script><img src=x onerror="document.title=1"><!-- & {{main.js}}'


class Page(Case):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        for flag in (
            "--headless",
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--window-size=1400,900",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        cls.browser = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self):
        super().setUp()
        self.browser.get("about:blank")
        self.browser.get_log("browser")

    def find(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText).join()",
            selector,
        )

    def plotted(self, title):
        """Each series' data, of the plot whose title begins so."""
        return eventually(
            lambda: self.browser.execute_script(
                """
            const canvas = [...document.querySelectorAll("canvas")]
              .find(each => each.ariaLabel.startsWith(arguments[0]));
            return canvas && Chart.getChart(canvas).data.datasets.map(set => set.data)""",
                title,
            )
        )

    def test_a_report_draws_everything_offline_and_names_stay_text(self):
        self.take_in(axpy_file(MARKUP, [4, 2]), axpy_file("Card", [1, 3]))
        self.tuner("bench", "blas", "--filter", "axpy", "--size", "1024,4096", "--trials", 2)
        self.tuner("--kernel", self.own_kernel(), "--evaluations", 10)
        self.tuner("report", "--output", "report.html")
        self.browser.get((self.folder / "report.html").as_uri())

        best, trials, _ = self.plotted("Best so far")
        self.assertEqual(len(trials), 6)
        self.assertEqual(best[-1]["y"], min(trial["y"] for trial in trials))
        self.assertEqual(sum(self.plotted("Spread")[0]), 6)
        self.assertEqual(len(self.plotted("WORK")[0]), 6)
        self.assertRegex(self.text("#run table"), "(?s)(?=.*wrong result).*<b>three</b> is odd")
        self.assertEqual([point["x"] for point in self.plotted("axpy")[0]], [1024, 4096])
        self.assertIn(MARKUP, self.text("#speedups tbody th"))
        self.assertRegex(self.text("#speedups td"), r"\d\.\d\d×")
        self.assertIn("scale.json", self.text("#winners option:checked"))
        Select(self.find("#winners select")[0]).select_by_index(1)
        self.assertEqual(self.text("#winners .differs"), "128")
        self.assertEqual("".join(self.text("#winners .ratio").split()), "1×,2×")

        self.find("#speedups tbody tr:nth-child(2) button")[0].click()
        eventually(lambda: MARKUP in self.text("#run > p"))
        self.assertEqual(self.plotted("Best so far")[0][-1], {"x": 2, "y": 2})
        self.assertEqual((self.browser.title, self.find("img, b")), ("tuner", []))
        self.assertFalse(self.find("#jobs")[0].is_displayed())
        self.assertEqual(self.browser.get_log("browser"), [])

    def test_metered_finalists_have_a_front(self):
        self.tuner("--kernel", self.own_kernel(6))
        rows = sql(self.database, "SELECT rowid FROM trials WHERE time_ms > 0 LIMIT 3")
        for (row,), time_ms, joules in zip(rows, (1, 2, 3), (0.5, 0.75, 0.25), strict=True):
            sql(self.database,
                "UPDATE trials SET purpose = 'final', time_ms = ?, measurements = json_set("
                "measurements, '$[0].energy', ?, '$[0].energy_error', 0.125) WHERE rowid = ?",
                time_ms, joules, row)
        self.tuner("report", "--output", "report.html")
        self.browser.get((self.folder / "report.html").as_uri())
        front, others, intervals = self.plotted("Time against energy")
        self.assertEqual([(point["x"], point["y"]) for point in front], [(1, 500), (3, 250)])
        self.assertEqual([point["x"] for point in others], [2])
        self.assertEqual([point["y"] for point in intervals[:2]], [375, 625])

    def test_a_winner_over_the_spread_has_a_curve(self):
        self.tuner("--kernel", "xaxpy", "--evaluations", 1)
        self.tuner("report", "--output", "report.html")
        self.browser.get((self.folder / "report.html").as_uri())
        tuned, default = self.plotted("Speed against size")
        sizes = [point["x"] for point in tuned]
        self.assertGreater(len(sizes), 10)
        self.assertEqual(sorted(sizes), [point["x"] for point in default])
        for section in ("#speedups", "#winners"):
            self.assertRegex(self.text(section), r"mean \d\.\d\d×, worst \d\.\d\d×")

    def test_own_results_stay_in_view_by_their_files_with_a_roofline_and_a_history(self):
        self.write("calls.csv", b"routine,n,count\naxpy,2000000,5\naxpy,4096,50\n")
        self.tuner("--kernel", "xaxpy", "-n", 65536, "--evaluations", 2)
        sql(
            self.database,
            "UPDATE devices SET identity = 'old', description = "
            "json_set(description, '$.driver', '0.1')",
        )
        self.tuner("--kernel", "xaxpy", "-n", 65536, "--evaluations", 2)
        self.tuner("--kernel", self.own_kernel(2))
        self.tuner("--workload", "calls.csv", "--evaluations", 3)
        self.take_in(*(axpy_file(f"Card {i}", [1, 2]) for i in range(120)))
        self.tuner("report", "--output", "report.html")
        self.browser.get((self.folder / "report.html").as_uri())

        best, trials, before = self.plotted("Best so far")
        self.assertLess(before[0]["y"] / min(trial["y"] for trial in trials), 20)
        self.assertIn("calls.csv (axpy)", self.text("#run select option:checked"))
        self.assertEqual(self.text("#speedups thead span"), "calls.csv (axpy),scale.json,xaxpy")
        rows = [row.text for row in self.find("#speedups tbody th")]
        self.assertEqual([", driver " in row for row in rows], [True] * 2 + [False] * 6)
        self.find("#speedups > button")[0].click()
        self.assertEqual(len(self.find("#speedups tbody th")), 122)
        [point], roof = self.plotted("Roofline")
        self.assertEqual(roof[-1]["y"], self.json("devices")[0]["peaks"]["gflops_32"])
        self.assertEqual(point["y"], self.json("best", "--device=0")[1]["gflops"])
        Select(self.find("#device select")[1]).select_by_index(1)
        self.assertEqual(len(self.plotted("History")[0]), 2)
        self.assertIn("0.1", self.text("#device tbody tr:last-child"))
        self.assertEqual(self.browser.get_log("browser"), [])

    def test_one_names_a_device_reads_a_log_and_removes_a_run(self):
        self.tuner("--kernel", self.own_kernel(3))
        server = self.serve(database=self.database)
        self.browser.get(server.url)
        eventually(lambda: self.find("#device input"))[0].send_keys("<b>lab\n")
        eventually(lambda: self.text("#speedups tbody th") == "<b>lab")
        self.find("#run summary")[0].click()
        eventually(lambda: "three</b> is odd" in self.text("#run pre"))
        self.find("nav a[href='#run']")[0].click()
        for agrees in (False, True):
            self.assertEqual(server.get("/runs")["total"], 1)
            self.find("#run .bar button")[0].click()
            question = WebDriverWait(self.browser, 60).until(alert_is_present())
            self.assertRegex(question.text, "(?s)Remove 1 run .*scale.json")
            question.accept() if agrees else question.dismiss()
        eventually(lambda: "No winner is stored" in self.text("main"))
        self.assertFalse(self.find("#run")[0].is_displayed())
        self.assertEqual(self.browser.get_log("browser"), [])

    def test_plots_follow_the_colour_scheme(self):
        self.take_in(axpy_file("Card", [1, 3]))
        self.tuner("report", "--output", "report.html")
        self.browser.get((self.folder / "report.html").as_uri())
        for scheme, colour in (("dark", "#9aa4b5"), ("light", "#5d6675")):
            self.browser.execute_cdp_cmd(
                "Emulation.setEmulatedMedia",
                {"features": [{"name": "prefers-color-scheme", "value": scheme}]},
            )
            eventually(lambda: self.browser.execute_script("return Chart.defaults.color") == colour)

    def test_one_signs_in_starts_a_job_and_watches_it(self):
        server = self.serve(env={"TUNER_TOKEN": "s3cret"})
        self.browser.get(server.url)
        for token, sign in (("guess", "token is wrong"), ("s3cret", "No winner is stored")):
            eventually(lambda: self.find("#token")[0].is_displayed())
            self.find("#token")[0].send_keys(token + "\n")
            eventually(lambda: sign in self.text("main"))
        Select(eventually(lambda: self.find("#jobs select"))[1]).select_by_value("xaxpy")
        self.find("#jobs [name=n]")[0].send_keys("many\n")
        eventually(lambda: "whole number" in self.text("#jobs form"))
        self.find("#jobs [name=n]")[0].clear()
        self.find("#jobs [name=n]")[0].send_keys("65536")
        self.find("#jobs [name=budget]")[0].send_keys("40s\n")
        eventually(
            lambda: "running" in self.text("#jobs tbody") and "trial" in self.text("#jobs tbody")
        )
        self.assertTrue(self.plotted("Best so far")[1])
        eventually(lambda: "×" in self.text("#speedups"))
        self.assertIn("done", self.text("#jobs tbody"))

        self.find("#jobs [name=n]")[0].clear()
        self.find("#jobs [name=n]")[0].send_keys("4194304")  # so that it has all its work to do
        self.find("#jobs form button")[0].click()
        eventually(lambda: "running" in self.text("#jobs tbody"))
        self.find("#jobs tbody tr:first-child button")[-1].click()
        eventually(lambda: "cancelled" in self.text("#jobs tbody"))
        self.assertNotIn("Uncaught", json.dumps(self.browser.get_log("browser")))
