"""Long calls of the library, which run on a thread of their own so that the caller's can take Ctrl-C."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


class Call:
    """One such call. Whatever it prints or warns of is passed to the caller's thread."""

    def __init__(self) -> None:
        self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._stopping = threading.Event()

    @property
    def goes_on(self) -> bool:
        return not self._stopping.is_set()

    def post(self, task: Callable[[], None]) -> None:
        self._tasks.put(task)

    def run(self, work: Callable[[], Result]) -> Result:
        """An exception in the caller's thread asks the work to stop, and is raised once it has."""
        with ThreadPoolExecutor(1, "cleat") as executor:
            outcome = executor.submit(work)
            try:
                outcome.add_done_callback(lambda _: self._tasks.put(None))
                while task := self._tasks.get():
                    task()
            except BaseException:
                self._stopping.set()
                outcome.result()
                raise
            return outcome.result()
