import os
import signal
import subprocess

from support import TUNER, Case, eventually, searched, sql

TWINS = {"POCL_DEVICES": "pthread pthread basic"}


class Devices(Case):
    def test_identical_devices_share_a_search_and_each_gets_a_verified_winner(self):
        results = self.json(
            "--kernel",
            self.own_kernel(),
            "--device",
            "all",
            "--evaluations",
            100,
            "--output",
            "out",
            env=TWINS,
        )
        self.assertEqual([result["device_index"] for result in results], [0, 1, 2])
        by_device = sql(
            self.database,
            """
            SELECT count(*), count(DISTINCT configuration), count(DISTINCT device_id)
            FROM trials JOIN runs r ON r.id = run_id JOIN devices d ON d.id = device_id
            WHERE purpose = 'search' GROUP BY d.name ORDER BY 3""",
        )
        self.assertEqual(by_device, [(7, 7, 1), (7, 7, 2)])
        self.assertGreater(sum(result["reused"] for result in results), 0)
        self.assertEqual([winner["verified"] for winner in self.json("best")], [True] * 3)
        self.assertEqual(len(list(self.folder.glob("out/device-?/scale_tuned.h"))), 3)

    def test_another_nodes_winner_is_verified_on_each_identical_device(self):
        self.tuner("--kernel", "xaxpy", "-n", 65536, "--evaluations", 1)
        sql(
            self.database,
            """UPDATE devices SET hardware = 'other', identity = 'other', host = 'other',
                   description = json_set(description, '$.host', 'other', '$.uuid', 'other')""",
        )
        self.assertNotIn("xaxpy", self.tuner("run", "--", "env"))
        self.assertEqual(
            len(self.json("verify", "--all", env={"POCL_DEVICES": "pthread pthread"})), 2
        )
        self.assertIn("xaxpy", self.tuner("run", "--", "env"))

    def test_an_interrupt_reaches_every_device(self):
        command = subprocess.Popen(
            [
                TUNER,
                "--kernel",
                self.own_kernel(500),
                "--device",
                "all",
                "--evaluations",
                "500",
                "--db",
                self.database,
            ],
            env=os.environ | TWINS,
            stderr=subprocess.DEVNULL,
        )
        self.addCleanup(command.kill)
        eventually(lambda: searched(self.database))
        command.send_signal(signal.SIGINT)
        self.assertEqual(command.wait(60), 130)
        self.assertEqual(
            sql(self.database, "SELECT id FROM runs EXCEPT SELECT run_id FROM run_ends"), []
        )

    def test_a_fault_in_the_flags_is_told_once(self):
        self.assertEqual(
            self.tuner("--kernel", "xgem", "--device", "all", status=2).count("xgem'"), 1
        )
        self.assertIn("I/N", self.tuner("--kernel", "xgemm", "--shard", "3/2", status=2))
        self.assertIn(
            "no run", self.tuner("--kernel", self.own_kernel(), "--final-of", "x", status=1)
        )
