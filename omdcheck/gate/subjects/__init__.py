"""Running the code under test, in a process of its own.

A `Subject` names the code, and a `Shape` says how it is called. A `Worker` plays a `Script` against it and returns a
`Run`, whose trace can then be judged:

    with Worker(subject, shape_of("exp3"), timeout=10) as worker:
        run = worker.play(Script({"d": 2, "eta": 0.1}, losses))
"""

from omdcheck.gate.subjects.revision import Root
from omdcheck.gate.subjects.script import RAREST, Adversary, Fault, Run, Script
from omdcheck.gate.subjects.shape import Shape
from omdcheck.gate.subjects.shapes import shape_of
from omdcheck.gate.subjects.subject import Subject
from omdcheck.gate.subjects.worker import Worker

__all__ = ["RAREST", "Adversary", "Fault", "Root", "Run", "Script", "Shape", "Subject", "Worker", "shape_of"]
