"""libyoke's calls, made one by one in another process."""

import json
import select
from types import SimpleNamespace

from harness import PROGRAMS

OK, RESET = 0, 1
INVALID, NOT_FOUND, BUSY, TIMEOUT, INTERRUPTED, FAULTED, STOPPED, DEAD = range(-1, -9, -1)
FORMAT, SYSTEM, UNSUPPORTED = -9, -10, -11
WORLD, PARENT, LINK, CENTER = range(4)
WELDED, SOLVED, ALONE = range(3)
ON_PARENT, ON_CHILD = range(2)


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
        print(*words, sep="\t", file=self.process.stdin, flush=True)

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


class Physics(Puppet):
    """sim.set_pose("box", WORLD, [...], WELDED) makes that call of the physics API, and then gets
    the newest frame. It returns the call's values, or its error if one is expected."""

    def __getattr__(self, call):
        def word(argument):
            if isinstance(argument, list | tuple):
                return ",".join(map(str, argument))
            if isinstance(argument, dict):
                return json.dumps(argument)
            return "-" if argument is None else argument

        def make(*arguments, expect=OK):
            answer = self("physics", call, *map(word, arguments), expect=expect)
            if call != "journal":
                self("latest")
            return answer.error or getattr(answer, "values", None)

        return make


def physics(yoke, scene, *claims, **options):
    yoke.start(scene)
    return Physics(yoke, *claims, **options)
