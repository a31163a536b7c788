"""Merging gives the same in any order, and export then import changes nothing."""

import json
import random
from pathlib import Path

from support import Case, axpy_file

FIXTURE = Path(__file__).parent.parent / "fixtures/format-2"


class Merge(Case):
    def sources(self, chance):
        """Files that overlap: the same problems with other times, ties, and runs that were cut."""
        files = [
            axpy_file(
                f"Card {chance.randrange(2)}",
                [chance.choice((1.0, 2.0, 2.5)) for _ in range(chance.randint(1, 4))],
                n=chance.choice((4096, 8192)),
            )
            for _ in range(6)
        ]
        for verdicts in (("correct", "correct"), ("correctness", "correct")):
            results = [
                {"configuration": {"A": i}, "invalidity": word, "times": {"runtimes": [i + 1]}}
                for i, word in enumerate(verdicts)
            ]
            device = {"name": "Card 0", "type": "GPU"}
            note = {"device": device, "kernel": "blur", "precision": 32, "problem": {}}
            files.append(json.dumps({"metadata": {"tuner": note}, "results": results}).encode())
        whole = json.loads((FIXTURE / "export.json").read_text())
        begun = whole | {"finals": [], "run_ends": [], "thresholds": [], "lineups": []}
        begun["trials"] = [row for row in whole["trials"] if row["sequence"] < 2]
        files += [json.dumps(whole).encode(), json.dumps(begun).encode()]
        return [self.write(f"{i}.json", file) for i, file in enumerate(files)]

    def contents(self, database):
        """Another tuner's file has no date, so its run has that of its first import."""
        export = self.tuner("export", "--format", "json", "--output", "-", "--db", database)
        self.write("all.json", export.encode())
        tables = {name: rows for name, rows in json.loads(export).items() if isinstance(rows, list)}
        tables["best"] = self.json("best", "--db", database)
        tables["compare"] = [
            column | {"best_for_all": group["best_for_all"]}
            for group in self.json("compare", "--db", database)
            for column in group["devices"]
        ]
        for row in tables["runs"]:
            if row["command"] == "import":
                del row["started_at"]
        for row in tables["best"] + tables["compare"]:
            del row["imported_from"], row["tuned_at"]
        return {name: sorted(map(json.dumps, rows)) for name, rows in tables.items()}

    def test_any_order_gives_the_same(self):
        for seed in range(3):
            chance = random.Random(seed)
            files, parts = self.sources(chance), []
            for i in range(3):
                parts.append(self.folder / f"part-{seed}-{i}.db")
                self.tuner("import", *chance.sample(files, 4), "--db", parts[-1])
            parts.append(self.folder / f"part-{seed}.json")
            self.tuner("export", "--format", "json", "--output", parts[-1], "--db", parts[0])
            everything, merged = files + parts, []
            for i in range(4):
                chance.shuffle(everything)
                database = self.folder / f"merged-{seed}-{i}.db"
                self.tuner("import", *everything, "--db", database)
                merged.append(self.contents(database))
                for name, rows in merged[0].items():
                    self.assertEqual(merged[-1][name], rows, f"{name} with seed {seed}")

            again = self.folder / f"again-{seed}.db"
            self.tuner("import", "all.json", "--db", again)
            self.assertEqual(self.contents(again), merged[0])
