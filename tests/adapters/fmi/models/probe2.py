"""An FMI 2.0 FMU for PythonFMU: a damped integrator that can be told to misbehave."""

import os
import signal

from pythonfmu import Boolean, Fmi2Slave, Integer, Real, String
from pythonfmu import Fmi2Causality as Causality
from pythonfmu import Fmi2Variability as Variability

DISCRETE = {"variability": Variability.discrete}
PARAMETER = {"causality": Causality.parameter, "variability": Variability.fixed}


class Probe2(Fmi2Slave):
    def __init__(self, **arguments):
        super().__init__(**arguments)
        self.u = self.x = self.x0 = self.decay = self.clock = self.fail_at = 0.0
        self.gear = self.steps = 0
        self.positive = False
        self.failure = "none"
        for variable in (
            Real("u", causality=Causality.input),
            Integer("gear", causality=Causality.input, **DISCRETE),
            Real("x", causality=Causality.output),
            Real("clock", causality=Causality.output),
            Integer("steps", causality=Causality.output, **DISCRETE),
            Boolean("positive", causality=Causality.output, **DISCRETE),
            Real("x0", **PARAMETER),
            Real("decay", **PARAMETER),
            Real("fail_at", **PARAMETER),
            String("failure", **PARAMETER),
        ):
            self.register_variable(variable)

    def exit_initialization_mode(self):
        self.x = self.x0
        if self.failure == "at_start":
            os.kill(os.getpid(), signal.SIGKILL)

    def do_step(self, time, span):
        self.x += span * ((self.gear or 1) * self.u - self.decay * self.x)
        self.clock, self.steps, self.positive = time, self.steps + 1, self.x > 0
        failure = self.failure if time >= self.fail_at else "none"
        if failure == "crash":
            os.abort()
        if failure == "exit":
            os._exit(0)
        if failure == "hang":
            signal.pause()
        if failure == "nan":
            self.x = float("nan")
        return True
