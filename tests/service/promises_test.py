"""What users have stored, and what their scripts use, must work in every later release.

The fixtures are never regenerated. A new format gets a new folder, and interface.json only grows.
"""

import json
import re
import shutil
from pathlib import Path

from support import Case

FIXTURES = Path(__file__).parent.parent / "fixtures"
INTERFACE = json.loads((FIXTURES / "interface.json").read_text())

# Hashes of a device's description, which the migration to format 4 forms anew.
FORMED_ANEW = {"hardware", "device_id"}


def without(names, value):
    if isinstance(value, list):
        return [without(names, item) for item in value]
    if not isinstance(value, dict):
        return value
    return {name: without(names, item) for name, item in value.items() if name not in names}


def stored(folder, name):
    """An export's `device_id` names a row, which stays."""
    answer = json.loads((folder / f"{name}.json").read_text())
    if folder.name >= "format-4":
        return answer
    return without({"hardware"} if name == "export" else FORMED_ANEW, answer)


class Promises(Case):
    def assert_holds(self, now, before, place="$"):
        """An object may have gained fields."""
        if isinstance(before, dict):
            for name, value in before.items():
                self.assertIn(name, now, place)
                self.assert_holds(now[name], value, f"{place}.{name}")
        elif isinstance(before, list):
            self.assertEqual(len(now), len(before), place)
            for i, (item, earlier) in enumerate(zip(now, before)):
                self.assert_holds(item, earlier, f"{place}[{i}]")
        else:
            self.assertEqual(now, before, place)

    def assert_exports(self, folder):
        before = stored(folder, "export")
        now = json.loads(self.tuner("export", "--format", "json", "--output", "-"))
        tables = {name: rows for name, rows in before.items() if isinstance(rows, list)}
        self.assertTrue(tables["trials"])
        self.assert_holds(now, tables)

    def test_each_format_opens_whole(self):
        folders = sorted(FIXTURES.glob("format-*"))
        self.assertTrue(folders)
        for folder in folders:
            self.database = shutil.copy(folder / "results.db", self.folder / f"{folder.name}.db")
            self.assert_exports(folder)
            for command in ("best", "compare"):
                self.assert_holds(self.json(command), stored(folder, command))
            for source in ("export.json", "results.db"):
                self.database = self.folder / f"{folder.name}-from-{source}.db"
                self.tuner("import", shutil.copy(folder / source, self.folder / f"old-{source}"))
                self.assert_exports(folder)

    def test_each_flag_stays(self):
        for command, flags in INTERFACE["flags"].items():
            listed = re.findall(r"--?\w[\w-]*", self.tuner(command, "--help"))
            self.assertEqual(set(flags.split()) - set(listed), set(), command)

    def test_each_field_stays(self):
        for line, fields in INTERFACE["fields"].items():
            answer = self.json(*line.split())
            first = answer[0] if isinstance(answer, list) else answer
            self.assertEqual(set(fields.split()) - set(first), set(), line)

    def test_each_route_stays(self):
        paths = self.serve().get("/openapi.json")["paths"]
        served = {f"{method} {path}" for path, methods in paths.items() for method in methods}
        self.assertEqual(set(INTERFACE["routes"]) - served, set())
