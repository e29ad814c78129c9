"""Tell the workers of one `bothost serve` from the other processes that share its store."""

import os
import socket


def family() -> str:
    """The same in all workers of one server, and in any that replaces one."""
    return f"{socket.gethostname()} {os.getppid()}"
