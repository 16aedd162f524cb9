"""`fork_client.py LOG_FOLDER RANKS WORKLOAD [FLAG...]` asks the fork server to start the ranks of a CPU run.

If there is no server, or it declines, this process becomes `start.py forking` and starts them itself. A check runs
this file a thousand times, so it imports little, and nothing of ours.
"""

import json
import os
import signal
import socket
import sys
import time
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent
FOLDER_VARIABLE = "ACCURACY_SERVER_DIR"
# These differ from run to run, and no import reads them. The last three are the shell's.
RUN_VARIABLES = ("ACCURACY_LOG_DIR", "ACCURACY_RANKS", "ACCURACY_FAULT", "ACCURACY_DEVICE", "_", "SHLVL", "OLDPWD")
# The first runs of a check start together with the server, and wait this long for its socket.
START_SECONDS = 5.0
ACCEPTED = b"accepted\n"


def main() -> None:
    arguments = sys.argv[1:]
    reply = _ask_server(arguments) if FOLDER_VARIABLE in os.environ else None
    if reply is None:
        os.execv(sys.executable, [sys.executable, str(WORKLOADS / "start.py"), "forking", *arguments])
    if not reply:
        sys.exit("error: the fork server ended during this run")
    ending = json.loads(reply)
    if ending["message"]:
        print(ending["message"], file=sys.stderr)
    sys.exit(ending["exit_code"])


def circumstances() -> dict[str, object]:
    """Return all that an import can depend on. The server accepts only a run that shares its own."""
    # These are the variables that the process started with. A sitecustomize.py may have changed os.environ since.
    variables = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    return {
        "python": sys.executable,
        "workloads": str(WORKLOADS),
        "folder": str(Path.cwd()),
        "mounts": str(Path("/proc/self/ns/mnt").readlink()),
        "variables": sorted(entry for entry in variables if entry.partition("=")[0] not in RUN_VARIABLES),
    }


def socket_path() -> Path:
    """By way of a descriptor, since the path of a socket may have only about a hundred bytes."""
    return Path(f"/proc/self/fd/{os.open(os.environ[FOLDER_VARIABLE], os.O_RDONLY)}/socket")


def _ask_server(arguments: list[str]) -> bytes | None:
    """Return the line in which the server tells how the run ended, or None if it did not take the run."""
    request = {
        "circumstances": circumstances(),
        "variables": {name: os.environ.get(name) for name in RUN_VARIABLES},
        "pid": os.getpid(),
        "arguments": arguments,
    }
    with socket.socket(socket.AF_UNIX) as server, server.makefile("rb") as replies:
        try:
            _connect(server)
            server.sendall(json.dumps(request).encode() + b"\n")
            if replies.readline() != ACCEPTED:
                return None
        except OSError:
            return None
        # Hanging up ends the ranks. The reply then says that they are gone, and that their logs are complete.
        signal.signal(signal.SIGTERM, lambda *_: server.shutdown(socket.SHUT_WR))
        return replies.readline()


def _connect(server: socket.socket) -> None:
    path, deadline = socket_path(), time.monotonic() + START_SECONDS
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    server.connect(str(path))


if __name__ == "__main__":
    main()
