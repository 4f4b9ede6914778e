"""libyoke's calls, made one by one in another process."""

import json
import select
from types import SimpleNamespace

from harness import PROGRAMS

OK, RESET = 0, 1
INVALID, NOT_FOUND, BUSY, TIMEOUT, INTERRUPTED, FAULTED, STOPPED, DEAD = range(-1, -9, -1)


class Puppet:
    """puppet("step", 10) makes a call and checks its result; send and receive are its halves."""

    def __init__(self, yoke, *claims, role="controller", expect=OK, prefix=(), **options):
        self.process = yoke.spawn(*prefix, PROGRAMS / "puppet")
        options = {"period": 0, "timeout": -1, "name": "puppet", "interruptible": 0} | options
        self.attached = self("attach", role, *options.values(), expect=expect)
        for claim in claims:
            self("claim", claim)
        if expect == OK and role != "follower":
            self("latest")

    def send(self, *words):
        print(*words, file=self.process.stdin, flush=True)

    def is_blocked(self, seconds=0.1):
        return not select.select([self.process.stdout], [], [], seconds)[0]

    def receive(self, expect=OK):
        assert not self.is_blocked(30), "the call never returned"
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        answer = SimpleNamespace(**json.loads(line))
        assert expect in (None, answer.result), answer
        return answer

    def __call__(self, *words, expect=OK):
        self.send(*words)
        return self.receive(expect)

    def __getitem__(self, path):
        answer = self("read", path)
        assert answer.intact
        return answer.values

    def kill(self):
        self.process.kill()
        self.process.wait()
