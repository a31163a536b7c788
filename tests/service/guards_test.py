import json
import select
import signal
import socket
import time
from contextlib import ExitStack

from support import Case, axpy_file, eventually

HEAD = b"POST /api/v1/%s HTTP/1.1\r\nHost: localhost\r\n"


def all_of(link):
    return b"".join(iter(lambda: link.recv(65536), b""))


class Guards(Case):
    def test_a_web_page_cannot_use_a_local_server(self):
        server = self.serve()
        for headers in (
            {"Host": "pages.example"},
            {"Host": "localhost.pages.example"},
            {"Origin": "http://pages.example"},
            {"Origin": "null"},
            {"Origin": f"http://127.0.0.1:{server.port + 1}"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            self.assertEqual(server.ask("POST", "/jobs", {"kernel": "xaxpy"}, headers)[0], 403)
        self.assertEqual(server.ask("GET", "/jobs", None, {"Origin": server.url}), (200, []))

    def test_a_refused_body_cannot_pass_for_a_request(self):
        server = self.serve()
        inner = HEAD % b"jobs" + b'Content-Length: 18\r\n\r\n{"kernel":"xaxpy"}'
        with server.connect() as link:
            link.sendall(
                HEAD % b"jobs" + b"Origin: null\r\nContent-Length: %d\r\n\r\n" % len(inner) + inner
            )
            self.assertEqual(all_of(link).count(b"HTTP/1.1 "), 1)
        self.assertEqual(server.get("/jobs"), [])

    def test_other_addresses_need_a_token_which_is_never_shown(self):
        self.assertIn("needs a token", self.tuner("serve", "--host", "0.0.0.0", status=2))
        self.assertIn(
            "must hold the token",
            self.tuner("serve", "--token-file", self.write("empty", b"\n"), status=2),
        )
        saved = self.write("token", b"\xef\xbb\xbfs3cret-value\r\n")
        for i, (flags, env) in enumerate(
            ((["--token-file", saved], {}), ([], {"TUNER_TOKEN": "s3cret-value"}))
        ):
            server = self.serve(
                *flags, "--allow-host", "lab.example", database=self.folder / f"{i}.db", env=env
            )
            self.assertEqual(server.get("/health")["status"], "ok")
            for given, status in (
                ("", 401),
                ("Bearer s3cret", 401),
                ("Bearer s3cret-value2", 401),
                ("Bearer s3cret-value", 200),
            ):
                headers = {"Authorization": given, "Host": "lab.example"}
                self.assertEqual(server.ask("GET", "/devices", None, headers)[0], status)
            self.assertNotIn("s3cret", server.log.read_text())

    def test_what_is_too_large_is_refused_before_it_is_read(self):
        server = self.serve()
        for request, status in (
            (HEAD % b"upload" + b"Content-Length: 1000000001\r\n\r\n", 413),
            (HEAD % b"jobs" + b"Content-Length: 20000\r\n\r\n", 413),
            (HEAD % b"upload" + b"Transfer-Encoding: chunked\r\n\r\n", 411),
            (HEAD % b"upload" + b"Content-Length: -1\r\n\r\n", 400),
            (HEAD % b"upload" + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n", 400),
            (HEAD % b"jobs" + b"A: b\r\n" * 5000, 431),
            (HEAD % (b"x" * 9000) + b"\r\n", 414),
            (b"hello\r\n\r\n", 400),
        ):
            with server.connect() as link:
                link.sendall(request)
                self.assertRegex(all_of(link), rb'(?s)^HTTP/1.1 %d .*\{"error":' % status)
        status, answer = server.ask("POST", "/jobs", b"[" * 10_000)
        self.assertEqual(status, 400)
        self.assertIn("nested", answer["error"])

    def test_a_body_is_asked_for_only_if_it_is_wanted(self):
        server = self.serve()
        file = axpy_file("Card", [1])
        head = HEAD % b"upload" + b"Expect: 100-continue\r\nConnection: close\r\n"
        with server.connect() as link:
            link.sendall(head + b"Content-Length: %d\r\n\r\n" % len(file))
            self.assertEqual(link.recv(65536), b"HTTP/1.1 100 Continue\r\n\r\n")
            link.sendall(file)
            self.assertRegex(all_of(link), rb"^HTTP/1.1 200 ")
        with server.connect() as link:
            link.sendall(head + b"Content-Length: 1000000001\r\n\r\n")
            self.assertRegex(all_of(link), rb"^HTTP/1.1 413 ")
        self.assertEqual(server.get("/runs")["total"], 1)

    def test_one_connection_takes_several_requests_and_head_gets_no_body(self):
        server = self.serve()
        file = axpy_file("Card 5%+", [1])
        runs = b" /api/v1/%72uns?device=Card+5%25%2b HTTP/1.1\r\nHost: localhost\r\n"
        with server.connect() as link:
            link.sendall(HEAD % b"upload" + b"Content-Length: %d\r\n\r\n" % len(file) + file)
            link.sendall(b"HEAD" + runs + b"\r\nGET" + runs + b"Connection: close\r\n\r\n")
            _, _, to_head, to_get = all_of(link).split(b"HTTP/1.1 200 OK\r\n")
        body = to_get.split(b"\r\n\r\n")[1]
        self.assertEqual(json.loads(body)["total"], 1)
        self.assertIn(b"Content-Length: %d\r\n" % len(body), to_head)
        self.assertTrue(to_head.endswith(b"\r\n\r\n"))

    def test_slow_clients_are_dropped_and_hold_nobody_up(self):
        server = self.serve()
        file = axpy_file("Card", [1])
        with server.connect() as head, server.connect() as body:
            body.sendall(HEAD % b"upload" + b"Content-Length: %d\r\n\r\n" % (len(file) + 99) + file)
            head.sendall(HEAD % b"jobs")
            for _ in range(4):  # each pause is shorter than any limit
                time.sleep(1)
                head.sendall(b"A: b\r\n")
                body.sendall(b" ")
                self.assertEqual(server.get("/runs")["total"], 0)
            self.assertIn(b" 408 ", all_of(head))
            self.assertIn(b" 408 ", all_of(body))
        self.assertEqual(server.get("/runs")["total"], 0)

    def test_a_steady_trickle_and_an_idle_connection_are_dropped_too(self):
        server = self.serve()
        with server.connect() as idle, server.connect() as link:
            link.sendall(HEAD % b"jobs" + b"A: ")
            while not select.select([link], [], [], 0.02)[0]:
                link.sendall(b"b")
            self.assertRegex(all_of(link), rb"^HTTP/1.1 408 ")
            self.assertEqual(all_of(idle), b"")

    def test_too_many_connections_get_a_refusal(self):
        server = self.serve()
        with ExitStack() as links:
            for _ in range(64):
                link = links.enter_context(server.connect())
                link.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
                link.recv(1)
            self.assertEqual(server.ask("GET", "/health")[0], 503)
        eventually(lambda: server.ask("GET", "/health")[0] == 200)

    def test_a_port_and_a_database_have_one_server(self):
        server = self.serve(database=self.database)
        self.assertIn(
            "in use", self.tuner("serve", "--port", server.port, "--db", "b.db", status=1)
        )
        self.assertIn("another 'tuner serve'", self.tuner("serve", "--port", 0, status=1))

    def test_sigterm_ends_it_in_order_despite_an_open_upload(self):
        server = self.serve()
        with server.connect() as link:
            link.sendall(HEAD % b"upload" + b"Content-Length: 100\r\n\r\n{")
            server.get("/health")
            server.process.send_signal(signal.SIGTERM)
            self.assertEqual(server.process.wait(60), 0)
        with self.assertRaises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", server.port))
