import os
import signal
from pathlib import Path

from support import Case, eventually, searched

LONG = {"kernel": "xaxpy", "n": 65536, "budget": "10m", "no_early_stop": True}


def commands_of(job):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [file] if job["id"].encode() in file.read_bytes() else []
        except OSError:
            pass
    return found


class Jobs(Case):
    def reach(self, server, job, condition):
        return eventually(lambda: condition(now := server.get("/jobs/" + job["id"])) and now)

    def test_a_job_goes_on_from_its_trials_after_a_stop_and_a_kill(self):
        # One worker compiles each candidate anew, so the job cannot end between two looks at it.
        cores = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, cores)
        os.sched_setaffinity(0, {min(cores)})
        server = self.serve(database=self.database)
        job = server.done(
            "POST", "/jobs", {"kernel": "xaxpy", "problem": {"n": 65536}, "evaluations": 24}
        )
        for end in (signal.SIGTERM, signal.SIGKILL):
            before = len(searched(self.database))
            eventually(lambda: len(searched(self.database)) >= before + 3)
            server.process.send_signal(end)
            self.assertEqual(server.process.wait(60), 0 if end == signal.SIGTERM else -end)
            eventually(lambda: not commands_of(job))
            server = self.serve(database=self.database)
        job = self.reach(server, job, lambda now: now["ended_at"])
        self.assertEqual((job["state"], len(job["progress"]["runs"])), ("done", 3))
        self.assertGreaterEqual(job["result"]["reused"], 6)
        trials = searched(self.database)
        self.assertEqual((len(trials), len(set(trials))), (24, 24))
        best = server.get("/best?device=0&kernel=xaxpy&n=65536")
        self.assertEqual(
            (best["parameters"], best["verified"], best["match"]),
            (job["result"]["best"]["parameters"], True, "exact"),
        )

    def test_a_device_takes_one_job_at_a_time_and_jobs_can_be_cancelled(self):
        server = self.serve(env={"POCL_DEVICES": "pthread pthread"})
        first, second, third, beside = (
            server.done("POST", "/jobs", LONG | {"device": device}) for device in (0, 0, 0, 1)
        )
        self.reach(server, beside, lambda now: now["state"] == "running")
        self.assertEqual(
            [job["state"] for job in server.get("/jobs")],
            ["running", "queued", "queued", "running"],
        )
        for job in (second, first, first):
            self.assertEqual(server.done("DELETE", "/jobs/" + job["id"])["state"], "cancelled")
        self.reach(server, third, lambda now: now["state"] == "running")
        self.assertEqual(commands_of(first), [])
        self.assertIsNone(server.get("/jobs/" + second["id"])["started_at"])

    def test_a_job_that_fails_says_why(self):
        server = self.serve()
        job = server.done("POST", "/jobs", {"kernel": "xaxpy", "budget": 0.01})
        job = self.reach(server, job, lambda now: now["ended_at"])
        self.assertEqual(job["state"], "failed")
        self.assertIn("too short", job["error"])
        self.assertEqual(server.ask("DELETE", "/jobs/" + job["id"])[0], 409)

    def test_a_job_can_name_no_file_and_no_source(self):
        server = self.serve()
        file = str(self.own_kernel())
        for change, text in (
            ({"kernel": file}, "built-in"),
            ({"kernel": ["xdot", "a.json"]}, "built-in"),
            ({"kernel": "a.json,xdot"}, "built-in"),
            ({"space": file}, "wide or stock"),
            ({"source": "__kernel"}, "'source'"),
            ({"clblast": file}, "'clblast'"),
            ({"starts": file}, "'starts'"),
            ({"output": file}, "'output'"),
            ({"device": 57}, "no device"),
            ({"budget": "soon"}, "greater than 0"),
            ({"kernel": "xgemm", "m": 10**6, "n": 10**6}, "memory|large|allocat"),
            ({"cold": "yes"}, "true or"),
            ({"cold_cache": "yes"}, "true or"),
            ({"objective": "speed"}, "speed"),
        ):
            status, answer = server.ask("POST", "/jobs", LONG | change)
            self.assertEqual(status, 400, change)
            self.assertRegex(answer["error"], text)
        self.assertEqual(server.get("/jobs"), [])

    def test_a_job_waits_while_its_device_is_absent(self):
        server = self.serve()
        job = server.done("POST", "/jobs", LONG)
        server.kill()
        server = self.serve(env={"OCL_ICD_VENDORS": str(self.folder)})
        self.assertEqual(self.reach(server, job, lambda now: now["message"])["state"], "queued")
        server.kill()
        self.reach(self.serve(), job, lambda now: now["state"] == "running")

    def test_the_jobs_that_ended_last_are_kept(self):
        server = self.serve()
        oldest = [server.done("POST", "/jobs", LONG) for _ in range(2)][1]
        for _ in range(200):
            server.done("DELETE", "/jobs/" + server.done("POST", "/jobs", LONG)["id"])
        server.done("DELETE", "/jobs/" + oldest["id"])
        self.assertEqual(server.get("/jobs/" + oldest["id"])["state"], "cancelled")
        self.assertEqual(len(server.get("/jobs")), 201)

    def test_the_queue_has_a_limit(self):
        server = self.serve()
        self.reach(server, server.done("POST", "/jobs", LONG), lambda now: now["started_at"])
        statuses = [server.ask("POST", "/jobs", LONG)[0] for _ in range(101)]
        self.assertEqual(statuses, [201] * 100 + [429])
