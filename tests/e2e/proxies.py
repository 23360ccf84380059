"""Faulty stand-ins for the network between Holdgate and the servers that a test has started."""

import contextlib
import http.client
import http.server
import re
import select
import socket
import socketserver
import threading

from harness import PATIENCE

S3_FAULTS = ["fail", "hang", "garble_request", "garble_reply", "lose_reply"]


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, handler, target_port):
        super().__init__(("127.0.0.1", 0), handler)
        self.port, self.target = self.server_address[1], ("127.0.0.1", target_port)
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def garbled(data):
    return data[:-1] + bytes(byte ^ 1 for byte in data[-1:])


class S3Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.onward = http.client.HTTPConnection(*self.server.target, timeout=PATIENCE)
        with contextlib.closing(self.onward), contextlib.suppress(OSError):
            super().handle()

    def answer(self, status, headers, body):
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def relay(self):
        size = int(self.headers["Content-Length"] or 0)
        body = self.rfile.read(size)
        self.server.requests.append((self.command, self.path))
        fault = self.server.choose_fault(self)
        if fault == "fail":  # Amazon's errors quote the request too
            return self.answer(503, {}, f"<Error><Code>SlowDown</Code><Message>{self.headers}"
                                        "</Message></Error>".encode())
        if fault == "hang" or len(body) < size:
            self.close_connection = True
            return select.select([self.connection], [], [], PATIENCE)
        del self.headers["Expect"]
        self.onward.request(self.command, self.path,
                            garbled(body) if fault == "garble_request" else body, self.headers)
        reply = self.onward.getresponse()
        body = reply.read()
        self.close_connection = fault == "lose_reply"
        if not self.close_connection:
            self.answer(reply.status, {"ETag": reply.headers["ETag"] or ""},
                        garbled(body) if fault == "garble_reply" else body)

    do_GET = do_PUT = do_POST = do_DELETE = relay


class S3Proxy(Proxy):
    """`choose_fault` is given each request, and returns one of S3_FAULTS or None."""

    def __init__(self, target_port):
        self.requests = []
        self.heal()
        super().__init__(S3Handler, target_port)

    def heal(self):
        self.choose_fault = lambda request: None

    def spoil(self, fault, pattern="", times=10**6):
        """For requests whose method and path match. Returns a list that gains each one spoilt."""
        def choose(request):
            line = f"{request.command} {request.path}"
            if len(spoilt) < times and re.search(pattern, line):
                spoilt.append(line)
                return fault

        spoilt = []
        self.choose_fault = choose
        return spoilt


class DatabaseHandler(socketserver.BaseRequestHandler):
    def handle(self):
        self.statements, self.has_appended = {}, False
        with contextlib.suppress(OSError), socket.create_connection(self.server.target) as onward:
            for end in (self.request, onward):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while not self.server.is_down and all(
                    self.pass_on(source, onward)
                    for source in select.select([self.request, onward], [], [], 0.05)[0]):
                pass

    def commits_records(self, data):
        """Follows the protocol's Parse and Bind messages."""
        self.statements |= re.findall(rb"P\0\0..(s\d+)\0([^\0]*)\0", data, re.S)
        for name in re.findall(rb"B\0...\0(s\d+)\0", data, re.S):
            sql = self.statements.get(name, b"")
            if sql == b"COMMIT" and self.has_appended:
                self.has_appended = False
                return True
            self.has_appended |= sql.startswith(b"INSERT INTO chain")
        return False

    def pass_on(self, source, onward):
        data, proxy = source.recv(1 << 16), self.server
        if source is self.request and self.commits_records(data) and proxy.commit_faults:
            fault = proxy.commit_faults.pop(0)
            if fault:
                if fault != "lose_commit":
                    onward.sendall(data)
                    onward.shutdown(socket.SHUT_WR)
                    while onward.recv(1 << 16):
                        pass
                proxy.is_down = fault == "lose_answer_and_database"
                return False
        (self.request if source is onward else onward).sendall(data)
        return bool(data)


class DatabaseProxy(Proxy):
    """
    It hangs up on everybody while it `is_down`. Each commit of records takes the next of
    `commit_faults`: None, "lose_commit", "lose_answer" or "lose_answer_and_database".
    """

    def __init__(self, target_port):
        self.is_down, self.commit_faults = False, []
        super().__init__(DatabaseHandler, target_port)
