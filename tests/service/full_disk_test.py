"""Reading needs no room on the database's disk."""

import json
import shutil
import subprocess
from pathlib import Path

from support import TUNER, Case

OLD = Path(__file__).parent.parent / "fixtures/format-3/results.db"

# Its arguments are the options of the mount, a last step of preparation, and the command to run.
ON_A_FULL_DISK = """
mkdir -p disk
mount -t tmpfs -o "$0" tmpfs disk
cp results.db* disk
cat /dev/zero > disk/filler 2> /dev/null || true
$1
shift
TUNER_DB=disk/results.db TMPDIR=$PWD/disk "$@"
cmp results.db disk/results.db
"""

DISKS = {
    "no block": ("size=1m", "true"),
    "no inode": ("size=1m,nr_inodes=3", "true"),
    "read-only": ("size=1m", "mount -o remount,ro disk"),
}


class FullDisk(Case):
    def setUp(self):
        super().setUp()
        mount = ["unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", self.folder]
        if subprocess.run(mount, capture_output=True).returncode != 0:
            self.skipTest("this user cannot mount a tmpfs")

    def on_disk(self, disk, *words):
        command = ["unshare", "-rm", "sh", "-ec", ON_A_FULL_DISK, *DISKS[disk], TUNER, *words]
        done = subprocess.run(command, capture_output=True, text=True, cwd=self.folder)
        self.assertEqual(done.returncode, 0, f"{disk}, {words}: {done.stderr}")
        return done.stdout

    def assert_reads_as_usual(self):
        for words in (
            ("best", "--json"),
            ("compare", "--json"),
            ("export", "--format", "json", "--output", "-"),
            ("report", "--output", "-"),
        ):
            answers = [self.on_disk(disk, *words) for disk in DISKS]
            self.assertEqual(answers, [self.on_copy(*words)] * len(DISKS))

    def on_copy(self, *words):
        for file in self.folder.glob("results.db*"):
            shutil.copy(file, self.folder / f"copy-{file.name}")
        return self.tuner(*words, "--db", "copy-results.db")

    def test_a_current_database(self):
        self.tuner("--kernel", "xaxpy", "-n", 65536, "--evaluations", 1)
        self.assert_reads_as_usual()
        for disk in DISKS:
            self.assertIn("xaxpy", self.on_disk(disk, "run", "--", "env"))
            self.on_disk(disk, "export", "--format", "clblast", "--output", disk)
            self.assertTrue(json.loads((self.folder / disk / "clblast_xaxpy_32.json").read_text()))

    def test_an_older_schema(self):
        shutil.copy(OLD, self.database)
        self.assert_reads_as_usual()

    def test_a_log_that_a_killed_command_left(self):
        shutil.copy(OLD, self.database)
        edit = "import sqlite3, os; c = sqlite3.connect('results.db', isolation_level=None);"
        edit += "c.execute('UPDATE finals SET time_ms = 42'); os._exit(0)"
        subprocess.run(["python3", "-c", edit], cwd=self.folder, check=True)
        (self.folder / "results.db-shm").unlink()
        self.assertEqual(json.loads(self.on_disk("no block", "best", "--json"))[0]["time_ms"], 42)
        self.assert_reads_as_usual()
