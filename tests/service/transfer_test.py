import contextlib
import json
import select
import socket
import subprocess
import threading

from support import Case, axpy_file, free_port, sql


@contextlib.contextmanager
def failing_link(port, budget):
    """A way to the server that goes dead after so many bytes, counted in both directions."""
    listener = socket.create_server(("127.0.0.1", 0))

    def relay():
        left = budget
        with contextlib.suppress(OSError), listener:
            while left > 0:
                with listener.accept()[0] as near, socket.create_connection(
                    ("127.0.0.1", port)
                ) as far:
                    while left > 0:
                        source = select.select([near, far], [], [])[0][0]
                        if not (data := source.recv(min(left, 65536))):
                            break
                        (far if source is near else near).sendall(data)
                        left -= len(data)

    threading.Thread(target=relay, daemon=True).start()
    with listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


class Transfer(Case):
    def everything(self, database):
        return json.loads(self.tuner("export", "--format=json", "--output=-", "--db", database))

    def test_a_lost_connection_loses_and_doubles_nothing(self):
        self.take_in(*(axpy_file(f"Card {i}", [1 + i] * 12_000) for i in range(3)))
        server = self.serve()
        for command, database, receiver in (
            ("push", self.database, "server.db"),
            ("pull", "other.db", "other.db"),
        ):
            for budget, whole_runs in ((50_000, 0), (5_000_000, 1)):
                with failing_link(server.port, budget) as url:
                    self.assertIn("goes on", self.tuner(command, url, "--db", database, status=1))
                self.assertEqual(
                    sql(self.folder / receiver, "SELECT count(*) FROM trials"),
                    [(12_000 * whole_runs,)],
                )
            for expected in ({"runs": 2, "new_results": 24_000}, {"runs": 0, "new_results": 0}):
                self.assertEqual(self.json(command, server.url, "--db", database), expected)
        self.assertEqual(self.everything("other.db"), self.everything(self.database))

    def test_a_run_that_has_grown_is_sent_again(self):
        self.take_in(axpy_file("Card", [1, 2, 3]))
        whole = self.everything(self.database)
        server = self.serve()
        server.upload(json.dumps(whole | {"trials": whole["trials"][:1], "finals": []}))
        self.assertEqual(self.json("pull", server.url, "--db", "other.db")["new_results"], 1)
        self.assertEqual(self.json("push", server.url)["new_results"], 2)
        self.assertEqual(self.json("pull", server.url, "--db", "other.db")["new_results"], 2)
        self.assertEqual(self.json("compare", "--db", "other.db")[0]["devices"][0]["results"], 3)

    def test_filters_choose_what_moves(self):
        self.take_in(
            axpy_file("Card A&B", [1]), axpy_file("Card A&B", [1], n=8), axpy_file("C", [1])
        )
        server = self.serve()
        self.assertEqual(self.json("push", server.url + "/", "-n", 4096)["runs"], 2)
        self.json("pull", server.url, "--device", "a&b", "--db", "other.db")
        [winner] = self.json("best", "--db", "other.db")
        self.assertEqual((winner["device"], winner["imported_from"]), ("Card A&B", server.url))

    def test_a_pulled_set_counts_once_it_is_verified_here(self):
        self.tuner("--kernel", "xaxpy", "-n", 65536, "--evaluations", 1)
        server = self.serve()
        self.tuner("push", server.url)
        best = server.get("/best?kernel=xaxpy&n=65536")
        self.assertEqual((best["verified"], best["verified_where_tuned"]), (False, True))
        for flags, verified in (([], False), (["--verify"], True)):
            self.tuner("pull", server.url, "--db", "other.db", *flags)
            self.assertEqual(self.json("best", "--db", "other.db")[0]["verified"], verified)
            plan = self.tuner("run", "--db", "other.db", "--", "env")
            self.assertEqual("xaxpy" in plan, verified)

    def test_an_upload_cannot_forge_a_local_verification(self):
        self.tuner("--kernel", "xaxpy", "-n", 65536, "--evaluations", 1)
        forged = self.everything(self.database)
        for row in forged["finals"]:
            row["heat"] += 1
        for row in forged["finals"] + forged["trials"]:
            row["configuration"]["WGS"] = 3
            row["sequence"] = row.get("sequence", 0) + 100
        server = self.serve(database=self.database)
        server.upload(json.dumps(forged))
        best = server.get("/best?kernel=xaxpy&n=65536")
        self.assertEqual((best["imported_from"], best["verified"]), (None, True))
        [copy] = [winner for winner in server.get("/winners") if winner["imported_from"]]
        self.assertEqual((copy["parameters"]["WGS"], copy["verified"]), (3, False))

    def test_https_checks_the_certificate_and_the_token(self):
        for name in ("localhost", "other.example"):
            subprocess.run(
                [
                    "openssl",
                    "req",
                    "-x509",
                    "-newkey",
                    "ed25519",
                    "-nodes",
                    "-days",
                    "1",
                    "-subj",
                    f"/CN={name}",
                    "-addext",
                    f"subjectAltName=DNS:{name}",
                    "-keyout",
                    f"{name}.key",
                    "-out",
                    f"{name}.pem",
                ],
                cwd=self.folder,
                check=True,
                capture_output=True,
            )
        token = {"TUNER_TOKEN": "s3cret"}
        right, wrong = (
            self.serve(
                "--cert",
                self.folder / f"{name}.pem",
                "--key",
                self.folder / f"{name}.key",
                database=self.folder / f"{name}.db",
                env=token,
            )
            for name in ("localhost", "other.example")
        )
        url = f"https://localhost:{right.port}"
        self.take_in(axpy_file("Card", [1] * 5000))
        self.assertIn("not trusted", self.tuner("push", url, env=token, status=1))
        self.assertIn(
            "another name",
            self.tuner(
                "push",
                f"https://localhost:{wrong.port}",
                "--ca-file",
                "other.example.pem",
                env=token,
                status=1,
            ),
        )
        trust = ["--ca-file", "localhost.pem"]
        self.assertIn("TUNER_TOKEN", self.tuner("push", url, *trust, status=1))
        self.assertEqual(self.json("push", url, *trust, env=token)["new_results"], 5000)
        self.assertEqual(
            self.json("pull", url, *trust, "--db", "b.db", env=token)["new_results"], 5000
        )

    def test_a_wrong_address_is_named(self):
        self.assertIn("must look like", self.tuner("push", "ftp://localhost", status=2))
        self.assertIn("no connection", self.tuner("pull", f"127.0.0.1:{free_port()}", status=1))
        self.assertFalse(self.database.exists())
