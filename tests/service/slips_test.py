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
            ("--kernel xconvgemm --kernel_h 3", "--kernelh"),
        ):
            self.assertIn(f"(did you mean {guess}?)", self.tuner(*line.split(), status=2))
        self.assertNotIn("did you mean", self.tuner("best", "--quickly", status=2))

    def test_help_names_a_command(self):
        self.assertEqual(self.tuner("help", "export"), self.tuner("export", "--help"))

    def test_a_verdict_in_t4_may_be_typed_loosely(self):
        results = [
            {"configuration": {"A": i}, "invalidity": word, "times": {"runtimes": [time]}}
            for i, (word, time) in enumerate((("correct", 2), (" Correct. ", 1), ("wrong", 0.5)))
        ]
        self.take_in(json.dumps({"results": results}).encode())
        self.assertEqual(self.json("best")[0]["parameters"], {"A": 1})
