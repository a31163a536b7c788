import contextlib
import json
import os
import subprocess
import time

from cluster import cluster
from support import TUNER, Case, eventually, searched

ODD_NAME = "it's 100%a $(touch x) #1"


class Slurm(Case):
    @classmethod
    def setUpClass(cls):
        cls.env = cls.enterClassContext(cluster())

    def slurm(self, *command):
        return subprocess.run(
            command, env=os.environ | self.env, check=True, text=True, capture_output=True
        ).stdout

    def status(self, folder):
        return json.loads(
            subprocess.run(
                [TUNER, "submit", "--status", folder, "--json"],
                env=os.environ | self.env,
                capture_output=True,
            ).stdout
        )

    def drain(self):
        eventually(lambda: not self.slurm("squeue", "--noheader"), 400)

    def test_shards_are_merged_and_their_winners_meet_in_a_final(self):
        work, database = self.folder / ODD_NAME, self.folder / (ODD_NAME + "\n.db")
        jobs = self.json(
            "submit",
            "--shards",
            3,
            "--dir",
            work,
            "--partition",
            "lab",
            "--time",
            "0.5h",
            "--db",
            database,
            "--",
            "tuner",
            "tune",
            "--kernel",
            self.own_kernel(12),
            "--evaluations",
            100,
            env=self.env,
        )
        self.assertRegex(
            self.slurm("scontrol", "show", "job", jobs["final_job"]),
            f"(?s)afterany:{jobs['array_job']}.*TimeLimit=00:30:00.*Partition=lab",
        )
        self.drain()
        self.assertEqual(self.status(work)["final"], "done", (work / "final.log").read_text())
        shards = [searched(work / f"task-{i}.db") for i in range(3)]
        self.assertTrue(all(shards))
        self.assertCountEqual(sum(shards, []), [f'{{"WORK":{i}}}' for i in range(2, 13)])
        self.assertCountEqual(searched(database), sum(shards, []))

        final = json.loads((work / "final.json").read_text())
        [winner] = self.json("best", "--db", database)
        self.assertEqual(
            (winner["run"], winner["verified"], final["evaluated"]), (final["run"], True, 0)
        )
        stored = json.loads(self.tuner("export", "--format=json", "--output=-", "--db", database))
        entrants = [
            row["configuration"] for row in stored["finals"] if row["run_id"] == final["run"]
        ]
        for i in range(3):
            self.assertIn(
                json.loads((work / f"task-{i}.json").read_text())["best"]["parameters"], entrants
            )
        self.assertFalse((self.folder / "x").exists())

    def test_a_task_that_is_requeued_or_killed_goes_on_from_its_trials(self):
        work = self.folder / "work"
        jobs = self.json(
            "submit",
            "--shards",
            2,
            "--dir",
            work,
            "--kernel",
            self.own_kernel(500),
            "--evaluations",
            30,
            "--jobs",
            1,
            env=self.env,
        )
        requeued, killed = (f"{jobs['array_job']}_{i}" for i in range(2))
        eventually(lambda: searched(work / "task-0.db") and searched(work / "task-1.db"))
        self.slurm("scancel", "--full", "--signal=KILL", killed)
        self.slurm("scontrol", "requeue", requeued)
        eventually(lambda: "PENDING" in self.slurm("squeue", "--format=%T", "--job", requeued))
        time.sleep(6)  # until its credential has expired; Slurm itself would wait two minutes
        with contextlib.suppress(subprocess.CalledProcessError):  # if it has started already
            self.slurm("scontrol", "update", f"JobId={requeued}", "StartTime=now")
        self.drain()
        status = self.status(work)
        self.assertEqual((status["missing"], status["final"]), ([1], "done"))
        self.assertLess(status["tasks"][1]["trials"], 30)
        self.assertIn("--resume", self.tuner("submit", "--status", work, env=self.env, status=1))

        self.assertEqual(self.json("submit", "--resume", work, env=self.env)["tasks"], [1])
        self.drain()
        self.tuner("submit", "--status", work, env=self.env)
        trials = searched(self.database)
        self.assertEqual((len(trials), len(set(trials))), (60, 60))
        for i in range(2):
            self.assertGreater(json.loads((work / f"task-{i}.json").read_text())["reused"], 0)

    def test_a_dry_run_prints_the_script_and_writes_nothing(self):
        script = self.tuner(
            "submit",
            "--dry-run",
            "--shards",
            8,
            "--gpus",
            "a100:1",
            "--kernel",
            "xgemm",
            "--sbatch=--exclusive",
            "-m",
            64,
        )
        for line in ("--array=0-7", "--gpus=a100:1", "--exclusive"):
            self.assertIn(f"\n#SBATCH {line}\n", script)
        self.assertIn('--shard "$task/8"', script)
        self.assertEqual(list(self.folder.iterdir()), [])
        for flags, text in (
            (["--partition", "a\ntouch x"], "line break"),
            (["--budget", "x"], "--budget"),
            (["--shard", "1/2"], "--shards"),
        ):
            self.assertIn(
                text, self.tuner("submit", "--dry-run", "--kernel=xgemm", *flags, status=2)
            )

    def test_what_slurm_refuses_is_passed_on(self):
        self.assertIn(
            "partition",
            self.tuner(
                "submit",
                "--kernel",
                "xaxpy",
                "--partition",
                "none",
                "--dir",
                "work",
                env=self.env,
                status=1,
            ),
        )
        self.assertFalse((self.folder / "work/job.sh").exists())
