"""The frame loop's end of the page: it starts the server, and never waits for it again."""

import json
import pickle
import re
import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Timer
from typing import Any

START_LIMIT = 20.0  # s
LAST_WORDS = 1.0  # s in which the server tells an open page how the run ended
PORT_FREED_WITHIN = 3.0  # s
MOST_AT_ONCE = 32_768  # bytes in one refresh
ADDRESS = ".operator-page"  # In the session's folder. Backups and exports leave such files out.


class PageFeed:
    """Pickles go out, and lines of JSON come back. If the server stalls or dies, they are dropped."""

    def __init__(self, port: int | None, token: str | None = None) -> None:
        """Raises OSError if the server cannot be started."""
        self._outbox, self._inbox = bytearray(), b""
        self._socket: socket.socket | None = None
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        try:
            self.address = self._connect(port or 0, token or secrets.token_urlsafe(16))
        except BaseException:
            self.close()
            raise

    @property
    def ready(self) -> bool:
        """Whether the server is taking what it is sent."""
        return self._socket is not None and not self._outbox

    def send(self, *message: Any) -> None:
        self._outbox += pickle.dumps(message, pickle.HIGHEST_PROTOCOL)

    def exchange(self, *, at_length: bool = False) -> list[dict[str, str]]:
        """Pass on some of what was sent, or `at_length` all that fits, and return the operator's new commands."""
        if self._socket is None:
            return []
        try:
            with suppress(BlockingIOError):
                if self._outbox:
                    part = self._outbox if at_length else self._outbox[:MOST_AT_ONCE]
                    del self._outbox[: self._socket.send(part)]
            self._inbox += self._socket.recv(MOST_AT_ONCE)
        except BlockingIOError:
            return []
        except OSError:
            self._hang_up()
        *lines, self._inbox = self._inbox.split(b"\n")
        return [json.loads(line) for line in lines]

    def close(self) -> None:
        self._hang_up()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(LAST_WORDS)
        with suppress(OSError), self.process:
            self.process.kill()  # It holds nothing of value, and may have stalled.

    def _connect(self, port: int, token: str) -> str:
        assert self.process.stdin and self.process.stdout
        # The page's token is shown and shared. The feed's opens the way to unpickling, so it is another.
        feed = secrets.token_urlsafe(32)
        self.process.stdin.write(json.dumps({"port": port, "token": token, "feed": feed}).encode() + b"\n")
        self.process.stdin.flush()
        limit = Timer(START_LIMIT, self.process.kill)
        limit.start()
        try:
            answer = self.process.stdout.readline().decode().strip()
        finally:
            limit.cancel()
        if not answer.isdigit():
            raise OSError(answer or "its process did not start")
        self._socket = socket.create_connection(("127.0.0.1", int(answer)), START_LIMIT)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.sendall(f"FEED /{feed} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
        self._socket.setblocking(False)
        return f"http://127.0.0.1:{answer}/{token}/"

    def _hang_up(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None


def feed_for(session: Path, port: int | None) -> PageFeed:
    """A resumed run serves its page where the last one did, so that an open page comes back by itself."""
    (file := session / ADDRESS).touch(mode=0o600)
    token = None
    if earlier := re.fullmatch(rb"http://127\.0\.0\.1:([1-9]\d{0,4})/([\w-]{22})/", file.read_bytes()):
        token, wanted = earlier[2].decode(), port or int(earlier[1])
        port = wanted if _comes_free(wanted) else port
    link = PageFeed(port, token)
    file.write_text(link.address)
    return link


def _comes_free(port: int) -> bool:
    """The last run's server may still be closing, or another program has the port."""
    patience = time.monotonic() + PORT_FREED_WITHIN
    while time.monotonic() < patience:
        with suppress(OSError, OverflowError), socket.create_server(("127.0.0.1", port)):
            return True
        time.sleep(0.05)
    return False
