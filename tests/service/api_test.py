import csv
import io
import json
import zipfile
from urllib.parse import quote

from support import API, Case, axpy_file


class Api(Case):
    def test_every_described_route_and_parameter_is_served(self):
        server = self.serve()
        self.assertEqual(server.get("/openapi.json"), API)
        for path, methods in API["paths"].items():
            route = path.replace("{id}", "none")
            allowed = server.ask("PATCH", route)[1]["error"]
            for method, operation in methods.items():
                with self.subTest(f"{method} {path}"):
                    if path in ("/health", "/openapi.json"):
                        self.assertEqual(server.ask("GET", route)[0], 200)
                        continue
                    self.assertEqual(allowed.count(" or ") + 1, len(methods))
                    status, answer = server.ask(method.upper(), route + "?unheard=1")
                    self.assertEqual(status, 400)
                    taken = answer["error"].split("this takes ")[1].split(", ")
                    described = [
                        (
                            API["components"]["parameters"][each["$ref"].split("/")[-1]]
                            if "$ref" in each
                            else each
                        )
                        for each in operation.get("parameters", [])
                    ]
                    names = [each["name"] for each in described if each["in"] == "query"]
                    self.assertCountEqual(taken, names or ["no parameters"])
        listed = server.ask("GET", "/nowhere")
        self.assertEqual(listed[0], 404)
        self.assertCountEqual(
            listed[1]["error"].split("they are ")[1].split(", "), set(API["paths"]) - {"/health"}
        )

    def test_best_says_whether_the_size_is_exact(self):
        server = self.serve()
        server.upload(axpy_file("Card A", [2, 1], n=1000))
        server.upload(axpy_file("Card A", [1, 2], n=100_000))
        server.upload(axpy_file("Card A2", [3, 2, 1], n=1000))
        for n, match, wgs in ((1000, "exact", 128), (9000, "nearest", 128), (11000, "nearest", 64)):
            best = server.get(f"/best?device=card+a&kernel=xaxpy&precision=s&n={n}")
            self.assertEqual(
                (best["match"], best["parameters"]["WGS"], best["verified"]), (match, wgs, False)
            )
        card = next(device for device in server.get("/devices") if device["name"] == "Card A2")
        self.assertEqual(server.get(f"/best?kernel=xaxpy&device={card['id']}")["device"], "Card A2")
        for query, status in (
            ("kernel=xaxpy&device=card", 400),
            ("kernel=xaxpy&n=-1", 400),
            ("device=A2", 400),
            ("kernel=xaxpy&device=other", 404),
            ("kernel=xaxpy&device=A2&precision=64", 404),
            ("kernel=a.json", 400),
        ):
            self.assertEqual(server.ask("GET", "/best?" + query)[0], status, query)

    def test_a_generator_is_matched_only_with_its_own_engine(self):
        self.tuner("--kernel", "rng", "-n", "999", "--engine", "xorwow", "--evaluations", "1")
        server = self.serve(database=self.database)
        best = server.get("/best?device=0&kernel=rng&engine=xorwow")
        self.assertEqual((best["match"], best["problem"]["n"]), ("nearest", 999))
        self.assertEqual(server.ask("GET", "/best?device=0&kernel=rng&engine=sobol32")[0], 404)

    def test_what_another_command_stores_shows_at_once(self):
        server = self.serve(database=self.database)
        here = server.get("/devices")[0]
        self.assertTrue(here["local"])
        self.take_in(axpy_file(here["name"], [2, 1]))
        self.assertFalse(server.get("/best?device=0&kernel=xaxpy")["verified"])
        self.tuner("verify", "--all")
        self.assertTrue(server.get("/best?device=0&kernel=xaxpy")["verified"])
        self.assertEqual(server.get("/kernels"), self.json("kernels"))
        self.assertEqual(server.get("/winners"), self.json("best"))

    def test_pages_give_each_entry_once(self):
        server = self.serve()
        for card in range(3):
            server.upload(axpy_file(f"Card {card}", [1, -1, 3, 4]))
        for route, query, count in (
            ("trials", "limit=5", 12),
            ("trials", "limit=4", 12),
            ("trials", "limit=2&status=launch+failed", 3),
            ("trials", "device=Card+1", 4),
            ("runs", "limit=2", 3),
        ):
            pages = [server.get(f"/{route}?{query}")]
            while pages[-1]["next"]:
                pages.append(server.get(f"/{route}?{query}&after={quote(pages[-1]['next'])}"))
            entries = [json.dumps(entry) for page in pages for entry in page[route]]
            self.assertEqual((len(entries), len(set(entries))), (count, count), query)
        run = server.get("/runs/" + server.get("/runs")["runs"][0]["id"])
        self.assertEqual(sum(each["trials"] for each in run["spread"]), 3)
        self.assertEqual(run["failures"][0]["trials"], 1)

    def test_exports_and_comparisons_are_the_commands(self):
        self.take_in(axpy_file("Card A", [2, 1]), axpy_file("Card B", [1, 2]))
        server = self.serve(database=self.database)
        self.assertEqual(
            server.get("/compare?device=Card+B&device=Card+A"),
            self.json("compare", "Card B", "Card A"),
        )
        for form in ("json", "t4", "kernel-tuner"):
            self.assertEqual(
                server.get(f"/export?format={form}&device=Card+A"),
                json.loads(
                    self.tuner("export", "--format", form, "--device", "Card A", "--output", "-")
                ),
            )
        rows = list(csv.reader(io.StringIO(server.get("/export?format=csv").decode())))
        self.assertEqual(len(rows), 5)
        self.assertIn(b'"Card A"', server.get("/export?format=header"))
        folder = zipfile.ZipFile(io.BytesIO(server.get("/export?format=clblast&device=Card+A")))
        self.assertIn(
            "WGS=128", json.loads(folder.read("clblast_xaxpy_32.json"))["best_parameters"]
        )
        for query, status, text in (
            ("format=patch", 422, "--clblast-source"),
            ("format=opencl", 422, "nothing to export"),
            ("format=cuda", 422, "nothing to export"),
            ("format=t4", 400, "one device"),
            ("format=x", 400, "csv"),
            ("kernel=a.json%00x", 400, "NUL"),
        ):
            answer = server.ask("GET", "/export?" + query)
            self.assertEqual(answer[0], status, query)
            self.assertIn(text, answer[1]["error"])
        self.assertEqual(server.ask("GET", "/compare?device=--measure")[0], 400)

    def test_an_upload_counts_once_and_a_bad_one_not_at_all(self):
        server = self.serve()
        file = axpy_file("Card", [2, 1])
        for body, cause in (
            (file[:-9], "not valid JSON"),
            (b"", "empty"),
            (b'{"a":' + b"[" * 100_000, "nested too deeply"),
        ):
            status, answer = server.ask("POST", "/upload?name=mine.json", body)
            self.assertEqual(status, 400)
            self.assertRegex(answer["error"], "mine.json: .*" + cause)
        self.assertEqual(server.get("/runs")["total"], 0)
        self.assertEqual([server.upload(file)["new_results"] for _ in range(2)], [2, 0])
