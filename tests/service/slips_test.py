"""What a new user gets for a slip of the hand."""

import json

from support import Case


class Slips(Case):
    def test_a_near_miss_gets_a_guess(self):
        for line, guess in (
            ("tunr", "tune"),
            ("xgemm", "--kernel xgemm"),
            ("best xgemm", "--kernel xgemm"),
            ("--kernel xgemm --budgte=3", "--budget"),
            ("--kernel xconvgemm --batch_count 3", "--batch_num"),
        ):
            self.assertIn(f"(did you mean {guess}?)", self.tuner(*line.split(), status=2))
        self.assertNotIn("did you mean", self.tuner("best", "--quickly", status=2))

    def test_the_words_of_a_flag_may_be_joined_in_any_way(self):
        spaces = [
            self.json("space", "--kernel", "xconvgemm", flag, 8)
            for flag in ("--num_kernels", "--num-kernels", "-numkernels")
        ]
        self.assertEqual(spaces, spaces[:1] * 3)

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
