"""A model is its architecture and its name, and a host name is no part of a device."""

import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote

from support import TUNER, Case, axpy_file, sql

OLD = Path(__file__).parent.parent / "fixtures/namesakes-format-3"
TUNE = ("--kernel", "xaxpy", "-n", 65536, "--evaluations", 2, "--seed", 1)


def adreno(number, times):
    """All of them have one name."""
    head = {
        "clblast_device_vendor": "QUALCOMM",
        "clblast_device_architecture": f"OpenCL C 3.0 Adreno(TM) {number}",
    }
    return json.dumps(json.loads(axpy_file("QUALCOMM Adreno(TM)", times)) | head).encode()


def dot_stage(number, stage, size):
    file = json.loads(adreno(number, [1])) | {"kernel_family": f"xdot_{stage}"}
    file["results"] = [{"time": number, "parameters": {f"WGS{stage}": size}}]
    return json.dumps(file).encode()


# The fixture holds what release 1.0.0 made of these, in this order.
FILES_640 = (adreno(640, [1, 2]), dot_stage(640, 1, 32), dot_stage(640, 2, 32))
FILES_740 = (adreno(740, [2, 0.5]), dot_stage(740, 1, 64), dot_stage(740, 2, 64))


class Models(Case):
    def sizes(self, *flags):
        """By the last word of the architecture."""
        winners = self.json("best", "--kernel", "xaxpy", *flags)
        return {w["architecture"].split()[-1]: w["parameters"]["WGS"] for w in winners}

    def test_namesakes_keep_their_own_parameters(self):
        self.take_in(FILES_640[0], FILES_740[0])
        self.assertEqual(self.sizes(), {"640": 64, "740": 128})
        self.assertEqual(self.sizes("--device", 740), {"740": 128})
        self.assertIn("Adreno(TM) 640", self.tuner("compare"))
        export = ("export", "--format", "clblast", "--output", "out")
        self.assertIn("Adreno(TM) 740", self.tuner(*export, status=2))
        file = json.loads((self.folder / self.tuner(*export, "--device", 640).strip()).read_text())
        self.assertEqual(file["clblast_device_architecture"], "OpenCL C 3.0 Adreno(TM) 640")
        self.assertIn("WGS=64", file["best_parameters"])

    def test_the_files_architecture_counts_even_with_equal_times(self):
        card = json.loads(axpy_file("AMD Radeon Graphics", [1]))
        card |= {"clblast_device_vendor": "AMD", "device": "AMD Radeon Graphics"}
        files = [
            json.dumps(card | {"clblast_device_architecture": name}).encode()
            for name in ("gfx90c", "gfx1035")
        ]
        for _ in range(2):
            self.take_in(*files)
            self.assertEqual(self.sizes(), {"gfx90c": 64, "gfx1035": 64})
        self.assertEqual(sql(self.database, "SELECT count(*) FROM runs"), [(2,)])

    def test_the_service_tells_them_apart(self):
        self.take_in(FILES_640[0], FILES_740[0])
        server = self.serve()
        self.tuner("push", server.url)
        self.assertEqual(server.get("/best?kernel=xaxpy&device=640")["parameters"]["WGS"], 64)
        status, answer = server.ask("GET", "/best?kernel=xaxpy&device=" + quote("QUALCOMM Adreno"))
        self.assertEqual(status, 400)
        self.assertIn("740", answer["error"])
        self.tuner("pull", server.url, "--device", 740, "--db", "other.db")
        self.assertEqual(self.sizes("--db", "other.db"), {"740": 128})

    def test_old_exports_with_one_device_id_land_on_two_devices(self):
        server = self.serve()
        for name in ("640", "740", "640", "740"):
            self.tuner("import", OLD / f"{name}.json")
            server.upload((OLD / f"{name}.json").read_bytes())
        self.assertEqual(self.sizes(), {"640": 64, "740": 128})
        self.assertEqual(self.json("push", server.url)["runs"], 0)
        self.tuner("pull", server.url, "--db", "other.db")
        self.assertEqual(self.sizes("--db", "other.db"), {"640": 64, "740": 128})
        self.take_in(*FILES_640, *FILES_740)
        self.assertEqual(sql(self.database, "SELECT count(*) FROM runs"), [(8,)])

    def test_importing_the_files_again_parts_what_was_merged(self):
        shutil.copy(OLD / "merged.db", self.database)
        self.take_in(*FILES_640, *FILES_740)
        self.assertEqual(self.sizes(), {"640": 64, "740": 128})
        for number, size in ((640, 32), (740, 64)):
            [dot] = self.json("best", "--kernel", "xdot", "--device", number)
            self.assertEqual(dot["parameters"], {"WGS1": size, "WGS2": size})
        self.assertEqual(sql(self.database, "SELECT count(*) FROM runs"), [(8,)])


class Hosts(Case):
    def setUp(self):
        super().setUp()
        if subprocess.run(["unshare", "-ru", "true"], capture_output=True).returncode != 0:
            self.skipTest("this user cannot have a host name of its own")

    def on(self, host, *words, threads=2):
        script = 'hostname "$0"; export POCL_MAX_PTHREAD_COUNT=$1 TUNER_DB=$2; shift 2; exec "$@"'
        command = ["unshare", "-ru", "sh", "-ec", script, host, threads, self.database, TUNER]
        done = subprocess.run(
            [*map(str, command), *map(str, words)], capture_output=True, text=True, cwd=self.folder
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout + (done.stderr if words[0] == "run" else "")

    def test_a_new_host_name_keeps_the_results(self):
        self.on("first", *TUNE)
        self.assertNotIn("untuned", self.on("second", "run", "--", "true"))
        [winner] = json.loads(self.on("second", "best", "--device", 0, "--json"))
        self.assertEqual((winner["verified"], winner["host"]), (True, "first"))
        self.assertGreater(json.loads(self.on("second", *TUNE, "--json"))["reused"], 0)
        [winner] = json.loads(self.on("third", "best", "--json"))
        self.assertEqual(winner["host"], "second")
        self.assertIn("xaxpy", self.on("third", "export", "--format", "clblast", "--output", "out"))
        self.assertEqual(len(json.loads(self.on("third", "verify", "--all", "--json"))), 1)

    def test_a_machine_with_more_cores_is_another(self):
        self.on("small", *TUNE)
        self.assertIn("untuned", self.on("large", "run", "--", "true", threads=3))
        self.assertEqual(self.on("large", "best", "--device", 0, "--json", threads=3), "[]\n")
        self.assertEqual(json.loads(self.on("large", *TUNE, "--json", threads=3))["reused"], 0)
        self.assertEqual(len(self.json("best")), 2)
