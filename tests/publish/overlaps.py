"""Runs two publishes against one catalog, with their requests in any order that a test wants."""

import json
import threading
from types import SimpleNamespace

from oracle.standin.server import Request, StandIn
from streamt_datahub.publish import steps
from streamt_datahub.publish.address import Address
from streamt_datahub.publish.errors import PublishError
from streamt_datahub.publish.server import Server


class KilledError(Exception):
    pass


class Publisher(Server):
    """A publish in a thread, which makes a request only when it is told to. It opens no socket."""

    def __init__(self, catalog, task):
        super().__init__(Address("http://127.0.0.1", None, "test"), lambda text: None)
        self._stand_in, self._is_killed = StandIn(catalog), False
        self._may_go, self._has_paused = threading.Semaphore(0), threading.Semaphore(0)
        # "done", "killed" or an error's code, once it has ended.
        self.outcome = None
        threading.Thread(target=self._publish, args=[task], daemon=True).start()
        self._has_paused.acquire()

    def step(self, requests=10_000):
        for _ in range(requests):
            if self.outcome is None:
                self._may_go.release()
                self._has_paused.acquire()
        return self

    def kill(self):
        self._is_killed = True
        self.step(1)

    def _publish(self, task):
        outcome = "crashed"
        try:
            steps.apply(self, steps.prepare(self, task))
            outcome = "done"
        except PublishError as error:
            outcome = error.code
        except KilledError:
            outcome = "killed"
        finally:
            self.outcome = outcome
            self._has_paused.release()

    def _exchange(self, path, body):
        self._has_paused.release()
        self._may_go.acquire()
        if self._is_killed:
            raise KilledError
        headers = {name.lower(): value for name, value in self._session.headers.items()}
        request = Request("POST" if body else "GET", path, headers, (body or "").encode())
        status, answer, _ = self._stand_in.answer(request)
        return SimpleNamespace(status_code=status, content=json.dumps(answer), headers={})


def interleavings(catalog, first, second, pauses=range(1, 10_000), is_killed=False):
    """Pause the first at each request, and then the second at each of `pauses`. Gives both, ended.

    Each starts from the catalog's present state. With `is_killed`, the first makes one more
    request after the second has paused, and no other.
    """
    start = dict(catalog.aspects), dict(catalog.metadata)
    for head_start in range(10_000):
        for overlap in pauses:
            catalog.aspects, catalog.metadata = map(dict, start)
            one = Publisher(catalog, first).step(head_start)
            if one.outcome:
                return
            other = Publisher(catalog, second).step(overlap)
            is_last = other.outcome is not None
            if is_killed:
                one.step(1).kill()
            yield one.step(), other.step()
            if is_last:
                break
