"""Attaching to processes under load, again and again."""

import contextlib
import http.client
import importlib.util
import sys
import threading

import harness

_spec = importlib.util.spec_from_file_location("targets", harness.TESTS / "attach" / "targets.py")
targets = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(targets)

SERVER = """
import http.server
class Echo(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.path.encode())
    def log_message(self, *arguments):
        pass
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Echo)
print(server.server_port, flush=True)
server.serve_forever()
"""


class Repeated(targets.TestCase):
    def test_threaded_program_a_hundred_times(self):
        process = self.start(self.busy())
        sizes = []
        for _ in range(100):
            self.attach(process)
            self.answers(process)
            self.detach(process)
            self.answers(process)
            sizes.append(len(targets.proc(process, "maps").read_text().splitlines()))
        self.assertLessEqual(sizes[-1], sizes[0])
        self.ends_well(process)

    def test_launched_program_a_hundred_times(self):
        process = self.start(*harness.under_hatpin(self.idle(), "plain"))
        self.detach(process)
        before = targets.footprint(process)
        for _ in range(100):
            self.attach(process)
            self.answers(process, "handle")
            self.detach(process)
            self.answers(process, "trap")
        after = targets.footprint(process)
        self.assertEqual((after["maps"], after["descriptors"]),
                         (before["maps"], before["descriptors"]))
        self.ends_well(process)

    def server_command(self):
        return [sys.executable, "-c", SERVER]

    def test_server_loses_no_request(self):
        server = self.spawn(*self.server_command())
        port = int(targets.read_line(server.stdout))
        answers, done = [], threading.Event()

        def ask():
            while not done.wait(0.01):
                path = f"/{len(answers)}"
                connection = http.client.HTTPConnection("127.0.0.1", port, timeout=harness.TIMEOUT)
                with contextlib.closing(connection):
                    try:
                        connection.request("GET", path)
                        answers.append(connection.getresponse().read().decode())
                    except (OSError, http.client.HTTPException) as error:
                        answers.append(repr(error))

        def await_answers():
            goal = len(answers) + 3
            targets.wait_until(lambda: len(answers) >= goal)

        client = threading.Thread(target=ask)
        client.start()
        try:
            for _ in range(8):
                log = self.attach(server)
                await_answers()
                self.detach(server)
                await_answers()
                self.assertGreater(int(targets.records(log.read_text(), "fini")[0][0]), 0)
        finally:
            done.set()
            client.join()
        self.assertEqual(answers, [f"/{number}" for number in range(len(answers))])


class Repeated32(Repeated):
    FLAGS = targets.I386

    def server_command(self):
        return [self.program("server")]
