"""Real processes for the tests of the service, and a client that holds it to docs/openapi.json."""

import http.client
import json
import os
import re
import select
import socket
import sqlite3
import subprocess
import tempfile
import time
import unittest
from contextlib import closing
from pathlib import Path
from unittest import mock

import jsonschema

ROOT = Path(__file__).parents[2]
TUNER = os.environ.get("TUNER_PROGRAM", str(ROOT / "build/bin/tuner"))
API = json.loads((ROOT / "docs/openapi.json").read_text())


def eventually(condition, limit_s=180):
    end = time.monotonic() + limit_s
    while not (value := condition()):
        if time.monotonic() > end:
            raise AssertionError("it did not come about in time")
        time.sleep(0.1)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


def sql(database, query, *values):
    with closing(sqlite3.connect(database, timeout=60, isolation_level=None)) as connection:
        return connection.execute(query, values).fetchall()


def searched(database):
    """The configurations of all searches, with repeats."""
    try:
        return (
            [
                row[0]
                for row in sql(
                    f"{database}", "SELECT configuration FROM trials " "WHERE purpose = 'search'"
                )
            ]
            if database.exists()
            else []
        )
    except sqlite3.OperationalError:  # its tables are not there yet
        return []


def axpy_file(device, times, n=4096):
    """As the stock tuner writes it. Its results have WGS = 64, 128 and so on."""
    results = [
        {"time": ms, "parameters": {"VW": 1, "WPT": 1, "WGS": 64 * (i + 1)}}
        for i, ms in enumerate(times)
    ]
    return json.dumps(
        {
            "kernel_family": "xaxpy",
            "precision": "32",
            "arg_n": str(n),
            "clblast_device_type": "GPU",
            "clblast_device_name": device,
            "results": results,
        }
    ).encode()


def conform(method, path, status, kind, answer):
    route = re.sub(r"^/(runs|jobs|devices)/.+", r"/\1/{id}", path)
    operation = API["paths"].get(route, {}).get(method.lower())
    if status >= 400:
        schema = API["components"]["schemas"]["Error"]
    else:
        schema = operation["responses"][str(status)]["content"][kind].get("schema", {})
    jsonschema.validate(answer, schema | {"components": API["components"]})


class Server:
    def __init__(self, database, *flags, env=None):
        self.log = Path(f"{database}.log")
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [TUNER, "serve", "--port", "0", "--json", "--db", database, *flags],
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | (env or {}),
            )
        if not select.select([self.process.stdout], [], [], 120)[0]:
            self.kill()
        with self.process.stdout as announcement:
            where = json.loads(announcement.readline() or self.log.read_text())
        self.url, self.port = where["url"], where["port"]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def ask(self, method, route, body=None, headers=None):
        """The status and the answer, which must be as the API's description has it."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as link:
            link.request(
                method,
                "/api/v1" + route,
                json.dumps(body) if isinstance(body, dict) else body,
                headers or {},
            )
            response = link.getresponse()
            answer = response.read()
        kind = response.headers.get_content_type()
        if kind == "application/json":
            answer = json.loads(answer)
        conform(method, route.split("?")[0], response.status, kind, answer)
        return response.status, answer

    def done(self, method, route, body=None):
        status, answer = self.ask(method, route, body)
        assert status < 300, (route, status, answer)
        return answer

    def get(self, route):
        return self.done("GET", route)

    def upload(self, body):
        return self.done("POST", "/upload", body)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="tuner-test-")))
        self.database = self.folder / "results.db"
        # How long a search takes must depend on no earlier test, and on no other tuner.
        # A killed server's workers may still write to it for a moment.
        apart = self.enterContext(
            tempfile.TemporaryDirectory(prefix="tuner-test-", ignore_cleanup_errors=True))
        folders = dict.fromkeys(["POCL_CACHE_DIR", "TUNER_LOCK_DIR", "XDG_CACHE_HOME"], apart)
        self.enterContext(mock.patch.dict(os.environ, folders))

    def serve(self, *flags, database=None, env=None):
        server = Server(database or self.folder / "server.db", *flags, env=env)
        self.addCleanup(server.kill)
        return server

    def tuner(self, *words, status=0, env=None):
        """Standard output, or with another status standard error."""
        done = subprocess.run(
            [TUNER, *map(str, words)],
            capture_output=True,
            text=True,
            timeout=600,
            cwd=self.folder,
            env=os.environ | {"TUNER_DB": str(self.database)} | (env or {}),
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stderr if status else done.stdout

    def json(self, *words, **options):
        return json.loads(self.tuner(*words, "--json", **options))

    def write(self, name, content):
        (self.folder / name).write_bytes(content)
        return self.folder / name

    def take_in(self, *files):
        self.tuner("import", *(self.write(f"{i}.json", file) for i, file in enumerate(files)))

    def own_kernel(self, values=8):
        """A T1 file that is quick to tune. WORK=3 does not build, and WORK=4 is wrong."""
        self.write(
            "scale.cl",
            b"""
            __kernel void scale(__global float* x) {
            #if WORK == 3
            #error <b>three</b> is odd
            #endif
              x[get_global_id(0)] = get_global_id(0) + (WORK == 4 ? 1000 : 0);
            }""",
        )
        return self.write(
            "scale.json",
            json.dumps(
                {
                    "ConfigurationSpace": {
                        "TuningParameters": [
                            {
                                "Name": "WORK",
                                "Type": "int",
                                "Values": f"list(range(1, {values + 1}))",
                                "Default": 1,
                            }
                        ]
                    },
                    "KernelSpecification": {
                        "Language": "OpenCL",
                        "KernelName": "scale",
                        "KernelFile": "scale.cl",
                        "GlobalSizeType": "OpenCL",
                        "GlobalSize": {"X": "1024"},
                        "LocalSize": {"X": "16"},
                        "Arguments": [
                            {
                                "Name": "x",
                                "Type": "float",
                                "MemoryType": "Vector",
                                "Size": 1024,
                                "AccessType": "WriteOnly",
                                "FillType": "Constant",
                                "FillValue": 0,
                                "Output": 1,
                            }
                        ],
                    },
                }
            ).encode(),
        )
