"""Everything that one process started. Paddle's workers each have their own session and group."""

from contextlib import suppress
from time import monotonic, sleep

import psutil

GRACE_SECONDS = 3.0


class Descendants:
    """Remembers processes as it sees them, since an orphan can no longer be found from its parent."""

    def __init__(self, pid: int | None = None) -> None:
        self._root = psutil.Process(pid)
        self._seen: set[psutil.Process] = set()

    def look(self) -> set[psutil.Process]:
        with suppress(psutil.Error):
            self._seen.update(self._root.children(recursive=True))
        self._seen = set(filter(_alive, self._seen))
        return set(self._seen)

    def end(self) -> None:
        """Ask each to stop, and kill those that have not after the grace period."""
        started = monotonic()
        asked: set[psutil.Process] = set()
        while (alive := self.look()) and (waited := monotonic() - started) < 3 * GRACE_SECONDS:
            for process in alive:
                with suppress(psutil.Error):
                    if waited > GRACE_SECONDS:
                        process.kill()
                    elif process not in asked:
                        process.terminate()
            asked |= alive
            sleep(0.05)


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
