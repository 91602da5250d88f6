"""A stretch of network on loopback that can be cut. It needs neither Blender nor the backend."""

import contextlib
import socket
import threading


class Relay:
    """`state` is "open", "cut", "mute" (it swallows all) or "deaf" (it swallows the answers)."""

    def __init__(self, target):
        self._target, self._sockets = target, []
        self.state, self.answered = "open", 0
        self.cut_at = float("inf")  # it hangs up once, when that many bytes have been answered
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def hang_up(self, then="open"):
        self.state = "cut"
        while self._sockets:
            with contextlib.suppress(OSError):
                self._sockets.pop().shutdown(socket.SHUT_RDWR)
        self.state = then

    def close(self):
        self.hang_up("cut")
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                threading.Thread(target=self._connect, args=(near,), daemon=True).start()

    def _connect(self, near):
        with near, contextlib.suppress(OSError):
            if self.state == "cut":
                return
            with socket.create_connection(("127.0.0.1", self._target)) as far:
                self._sockets += [near, far]
                threading.Thread(target=self._carry, args=(far, near, True), daemon=True).start()
                self._carry(near, far, False)

    def _carry(self, source, sink, answering):
        with contextlib.suppress(OSError):
            while content := source.recv(1 << 16):
                self.answered += answering * len(content)
                if self.answered >= self.cut_at:
                    self.cut_at = float("inf")
                    self.hang_up()
                if self.state == "open" or (self.state == "deaf" and not answering):
                    sink.sendall(content)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
