"""For the tests on both sides, so it needs neither Blender nor the backend."""

import contextlib
import secrets
import socket

# Below those that systems hand to outgoing connections, which could take one before it is used.
_PORTS = range(20_000, 32_000)


def free_port():
    for _ in range(100):
        port = secrets.choice(_PORTS)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")
