"""An FMI 3.0 FMU for PythonFMU3: two integrators in an array, and a way to fail or finish."""

import numpy
from pythonfmu3 import Dimension, Float64, Fmi3Slave, Fmi3Status, Fmi3StepResult, Int64
from pythonfmu3 import Fmi3Causality as Causality
from pythonfmu3 import Fmi3Variability as Variability

PARAMETER = {"causality": Causality.parameter, "variability": Variability.fixed}


class Probe3(Fmi3Slave):
    def __init__(self, **arguments):
        super().__init__(**arguments)
        self.time, self.fail_at, self.end_at = 0.0, 1e9, 1e9
        self.u, self.x, self.gains = numpy.array([3.0, 4.0]), numpy.zeros(2), numpy.ones(2)
        self.countdown = -5
        for variable in (
            Float64("time", causality=Causality.independent, variability=Variability.continuous),
            self.pair("u", causality=Causality.input),
            self.pair("x", causality=Causality.output),
            Int64("countdown", causality=Causality.output, variability=Variability.discrete),
            self.pair("gains", **PARAMETER),
            Float64("fail_at", **PARAMETER),
            Float64("end_at", **PARAMETER),
        ):
            self.register_variable(variable)

    def pair(self, name, **attributes):
        """PythonFMU3's own setter for arrays needs an old NumPy."""

        def setter(values):
            setattr(self, name, numpy.array(values))

        return Float64(name, dimensions=[Dimension(start="2")], setter=setter, **attributes)

    def do_step(self, time, span):
        self.x = self.x + span * self.gains * self.u
        self.countdown -= 1
        status = Fmi3Status.error if time >= self.fail_at else Fmi3Status.ok
        return Fmi3StepResult(status=status, terminateSimulation=time >= self.end_at)
