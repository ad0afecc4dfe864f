"""chDB is ClickHouse's engine without its server. This passes HTTP requests to it, so that the real exporter can insert.

Usage: python chdb-server.py FOLDER PORT
"""
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from chdb.session import Session

folder, port = Path(sys.argv[1]), int(sys.argv[2])
session = Session(str(folder / "chdb"))


def greeting():
    """The driver reads its first answer as the newest protocol. Revision 0 lets the rest be chDB's plain Native format."""
    text = lambda value: bytes([len(value)]) + value.encode()
    column = lambda kind, data: text("") + text(kind) + b"\0" + data
    header = bytes([1, 0, 2, 255, 255, 255, 255, 0, 4, 1])
    name, version, zone = (column("String", text(value)) for value in ("chdb", "26.12.1", "UTC"))
    return header + name + version + column("UInt32", bytes(4)) + zone


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        try:
            status, answer = 200, self.run(dict(parse_qsl(urlsplit(self.path).query)), self.body())
        except Exception as error:
            status, answer = 500, str(error).encode()
        self.send_response(status)
        self.end_headers()
        self.wfile.write(answer)

    def run(self, settings, body):
        if body.startswith(b"SELECT displayName()"):
            return greeting()
        if "query" not in settings:
            return session.query(body.decode(), settings.get("default_format", "JSONEachRow")).bytes()
        rows = folder / "rows.native"
        rows.write_bytes(body)
        session.query(settings["query"].replace("FORMAT Native", f"FROM INFILE '{rows}' FORMAT Native"))
        return b""

    def body(self):
        if "content-length" in self.headers:
            return self.rfile.read(int(self.headers["content-length"]))
        chunks = []
        while True:
            size = int(self.rfile.readline(), 16)
            chunks.append(self.rfile.read(size + 2)[:size])
            if size == 0:
                return b"".join(chunks)


server = HTTPServer(("127.0.0.1", port), Handler)
print("Everything is ready", file=sys.stderr, flush=True)
server.serve_forever()
