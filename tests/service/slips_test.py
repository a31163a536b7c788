"""What a new user gets for a slip of the hand."""

import json
import subprocess

from support import TUNER, Case, searched


class Slips(Case):
    def test_a_near_miss_gets_a_guess(self):
        for line, guess in (
            ("tunr", "tune"),
            ("xgemm", "--kernel xgemm"),
            ("best xgemm", "--kernel xgemm"),
            ("--kernel xgemm --budgte=3", "--budget"),
            ("--kernel xconvgemm --batch_n 3", "--batch_num"),
        ):
            self.assertIn(f"(did you mean {guess}?)", self.tuner(*line.split(), status=2))
        self.assertNotIn("did you mean", self.tuner("best", "--quickly", status=2))

    def test_the_words_of_a_flag_may_be_joined_in_any_way(self):
        spaces = [
            self.json("space", "--kernel", "xconvgemm", flag, 8)
            for flag in ("--num_kernels", "--num-kernels", "-numkernels")
        ]
        self.assertEqual(spaces, spaces[:1] * 3)

    def test_a_size_may_be_given_as_results_name_it(self):
        space = self.json("space", "--kernel", "getrf", "--batch_count", 7)
        self.assertEqual(space, self.json("space", "--kernel", "getrf", "--batch_num", 7))

    def test_a_bare_source_is_told_what_it_lacks(self):
        self.assertIn("needs a T1 FILE.json", self.tuner("--kernel", "mine.cl", status=2))

    def test_starting_points_may_be_in_any_letter_case(self):
        groups = [
            {"When": "N < 0", "Parameters": ["work=5"]},
            {"When": "True", "Parameters": ["wgs=32 vw=1"], "Computed": {"wpt": "wgs // 16"}},
        ]
        starts = self.write("starts.json", json.dumps(groups).encode())
        line = ("--kernel", "xaxpy", "-n", 4096, "--evaluations", 2, "--starts", starts)
        self.assertIn("starts.json: [0]: xaxpy has no parameter", self.tuner(*line, status=2))
        starts.write_text(starts.read_text().replace("work=5", "wgs=16 vw=1 wpt=1"))
        self.tuner(*line)
        tried = [json.loads(text) for text in searched(self.database)]
        self.assertIn({"VW": 1, "WGS": 32, "WPT": 2}, tried)
        self.assertNotIn({"VW": 1, "WGS": 16, "WPT": 1}, tried)

    def test_a_budget_past_slurms_limit_is_noted(self):
        for time, budget, is_noted in (
            ("10", "11m", True),
            ("1:30", "2m", True),
            ("1:00:00", "50m", False),
            ("1-2", "27h", True),
            ("1-0:30", "24h", False),
            ("0.5h", "20m", False),
            ("0", "20m", False),
        ):
            line = f"submit --dry-run --kernel xgemm --time {time} --budget {budget}".split()
            done = subprocess.run([TUNER, *line], capture_output=True, text=True, check=True)
            self.assertEqual("Slurm will end" in done.stderr, is_noted, time)

    def test_a_misspelt_key_of_a_problem_is_named(self):
        file = self.own_kernel()
        file.write_text(file.read_text().replace("FillType", "FilType"))
        complaint = self.tuner("--kernel", file, status=2)
        self.assertIn("FilType is no key; did you mean FillType?", complaint)

    def test_json_from_a_word_processor_gets_a_readable_complaint(self):
        for text, encoding, cause in (("{}", "utf-16", "UTF-16"), ("{“a”: 1}", "utf-8", "line 1")):
            file = self.write("problem.json", text.encode(encoding))
            self.assertIn(cause, self.tuner("space", "--kernel", file, status=2))

    def test_a_trace_without_calls_leaves_the_earlier_one(self):
        file = self.write("calls.csv", b"m,n,k\n1,2,3\n")
        self.tuner("trace", "--output", file, "--", "true")
        self.assertEqual(file.read_bytes(), b"m,n,k\n1,2,3\n")

    def test_a_folder_cannot_go_to_standard_output(self):
        complaint = self.tuner("export", "--format", "clblast", "--output", "-", status=2)
        self.assertIn("name a folder", complaint)

    def test_help_names_a_command(self):
        self.assertEqual(self.tuner("help", "export"), self.tuner("export", "--help"))

    def test_a_verdict_in_t4_may_be_typed_loosely(self):
        results = [
            {"configuration": {"A": i}, "invalidity": word, "times": {"runtimes": [time]}}
            for i, (word, time) in enumerate((("correct", 2), (" Correct. ", 1), ("wrong", 0.5)))
        ]
        self.take_in(json.dumps({"results": results}).encode())
        self.assertEqual(self.json("best")[0]["parameters"], {"A": 1})
