"""The protocol: submission, polling, partitions and cancellation."""

import gzip
import json
import re
import ssl
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from tests.support.snowflake.signin import ACCOUNT, USER, User, pem_of
from tests.support.snowflake.values import SqlError
from tests.support.snowflake.warehouse import DATABASE, WAREHOUSE, Result, Warehouse

FIELDS = {"statement", "timeout", "database", "schema", "warehouse", "role", "bindings", "parameters"}
PARAMETERS = {"binary_output_format", "client_result_chunk_size", "multi_statement_count", "query_tag"}
PARAMETERS |= {"rows_per_resultset", "timezone", "use_cached_result"}
SECONDS_BEFORE_202 = 0.05


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: dict[str, Any]


@dataclass
class Reply:
    status: int  # Zero: hang up without an answer.
    body: dict[str, Any] | bytes = field(default_factory=dict)
    gzipped: bool = False


type Fault = Callable[[Request, Callable[[], Reply]], Reply]


class Statement:
    def __init__(self, warehouse: Warehouse, body: dict[str, Any]) -> None:
        self.body, self.sql = body, body["statement"]
        self.handle = str(uuid.uuid4())
        self.created = time.time()
        self.cursor = warehouse.duck.cursor()
        self.outcome: Result | SqlError | None = None
        self.ended = threading.Event()
        self.cancelled = self.timed_out = False
        threading.Thread(target=self.run, args=[warehouse], daemon=True).start()

    def run(self, warehouse: Warehouse) -> None:
        timer = threading.Timer(self.body.get("timeout") or 604800, self.expire)
        timer.daemon = True
        timer.start()
        try:
            self.outcome = warehouse.execute(self.cursor, self.body)
        except SqlError as error:
            self.outcome = error
        finally:
            timer.cancel()
            self.ended.set()

    def interrupt(self) -> None:
        while not self.ended.wait(0.01):
            self.cursor.interrupt()

    def expire(self) -> None:
        self.timed_out = True
        self.interrupt()


class StandIn:
    """`fault` stands between the client and the server, which it reaches by calling its second argument."""

    def __init__(self) -> None:
        self.user, self.warehouse = User(), Warehouse()
        self.port = 0
        self.fault: Fault = lambda _, proceed: proceed()
        self.partition_rows = 2000
        self.clock_ahead = 0.0
        self.requests: list[Request] = []
        self.statements: dict[str, Statement] = {}
        self.by_request_id: dict[str, Statement] = {}

    def keys(self) -> dict[str, str]:
        """A connection's, signing in with the key pair."""
        place = {"host": "127.0.0.1", "port": str(self.port), "protocol": "http"}
        context = {"warehouse": WAREHOUSE, "database": DATABASE, "schema": "PUBLIC"}
        return {"account": ACCOUNT, "user": USER, "private_key": pem_of(self.user.key), **place, **context}

    def sql(self, *statements: str) -> None:
        for statement in statements:
            request = {"statement": statement, "warehouse": WAREHOUSE, "parameters": {"timezone": "UTC"}}
            self.warehouse.execute(self.warehouse.duck.cursor(), request)

    def billed(self) -> list[str]:
        """The statements that needed a running warehouse."""
        free = ("SHOW ", "DESCRIBE ", "EXPLAIN ")
        return [statement.sql for statement in self.statements.values() if not statement.sql.startswith(free)]

    def answer(self, request: Request) -> Reply:
        headers = request.headers
        if not headers["User-Agent"] or not re.search(r"application/json|\*/\*", headers["Accept"] or ""):
            return Reply(400, {"code": "391902", "message": "Unsupported Accept or User-Agent header."})
        if request.method == "POST" and headers["Content-Type"] != "application/json":
            return Reply(415)
        if not self.user.admits(headers["Authorization"] or "", headers["X-Snowflake-Authorization-Token-Type"]):
            return Reply(401, {"code": "390144", "message": "JWT token is invalid."})
        match request.method, request.path.split("/")[1:]:
            case "POST", ["api", "v2", "statements"]:
                return self.submit(request)
            case "GET", ["api", "v2", "statements", handle] if handle in self.statements:
                return self.status(self.statements[handle], int(request.query.get("partition", 0)))
            case "POST", ["api", "v2", "statements", handle, "cancel"] if handle in self.statements:
                self.statements[handle].cancelled = True
                self.statements[handle].interrupt()
                return Reply(200, {"code": "000604", "sqlState": "57014", "statementHandle": handle})
        return Reply(404)

    def submit(self, request: Request) -> Reply:
        if set(request.body) - FIELDS or {name.lower() for name in request.body.get("parameters", {})} - PARAMETERS:
            return Reply(400, {"code": "390142", "message": "Incoming request does not contain a valid payload."})
        request_id = str(uuid.UUID(request.query["requestId"]) if "requestId" in request.query else uuid.uuid4())
        if request.query.get("retry") != "true" or request_id not in self.by_request_id:
            self.by_request_id[request_id] = Statement(self.warehouse, request.body)
        statement = self.by_request_id[request_id]
        self.statements[statement.handle] = statement
        if request.query.get("async") == "true":
            return Reply(202, {"code": "333334", "statementHandle": statement.handle})
        statement.ended.wait(45)
        return self.status(statement, 0)

    def status(self, statement: Statement, partition: int) -> Reply:
        head = {"statementHandle": statement.handle}
        if not statement.ended.wait(SECONDS_BEFORE_202):
            return Reply(202, {**head, "code": "333334"})
        match statement.outcome:
            case SqlError() if statement.timed_out:
                return Reply(408, {**head, "code": "000630", "sqlState": "57014"})
            case SqlError() as error:
                return Reply(422, {**head, "code": error.code, "sqlState": error.state, "message": str(error)})
            case Result() as result:
                return self.partition(statement, result, partition)
        return Reply(500, head)

    def partition(self, statement: Statement, result: Result, number: int) -> Reply:
        size = self.partition_rows
        parts = [result.rows[start : start + size] for start in range(0, len(result.rows) or 1, size)]
        if number > 0:
            return Reply(200, {"data": parts[number]}, gzipped=True) if number < len(parts) else Reply(422)
        description = {
            "numRows": len(result.rows),
            "format": "jsonv2",
            "partitionInfo": [{"rowCount": len(part)} for part in parts],
            "rowType": result.columns,
        }
        created = int((statement.created + self.clock_ahead) * 1000)
        status = {"code": "090001", "sqlState": "00000", "statementHandle": statement.handle, "createdOn": created}
        return Reply(200, {"resultSetMetaData": description, "data": parts[0], **status})


def handler_for(server: StandIn) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def respond(self) -> None:
            target = urlsplit(self.path)
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            request = Request(self.command, target.path, dict(parse_qsl(target.query)), self.headers, sent)
            server.requests.append(request)
            reply = server.fault(request, lambda: server.answer(request))
            if reply.status == 0:
                self.close_connection = True
                return
            body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            self.send_header("Content-Type", "application/json")
            if reply.gzipped:
                body = body if isinstance(reply.body, bytes) else gzip.compress(body, 1)
                self.send_header("Content-Encoding", "gzip")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = respond

        def handle(self) -> None:
            with suppress(ConnectionError, ssl.SSLError):  # A client that was stopped hangs up.
                super().handle()

        def log_message(self, format: str, *args: object) -> None:
            pass

    return Handler


@contextmanager
def stand_in(certificate: tuple[Path, Path] | None = None) -> Iterator[StandIn]:
    server = StandIn()
    with ThreadingHTTPServer(("127.0.0.1", 0), handler_for(server)) as listener:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            listener.socket = context.wrap_socket(listener.socket, server_side=True)
        server.port = listener.server_port
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            listener.shutdown()
            for statement in list(server.statements.values()):
                statement.interrupt()
