"""The main loop of the worker process: load the subject, then play each script that the gate sends."""

import faulthandler
import signal
import sys
from multiprocessing.connection import Connection
from types import FrameType

from omdcheck.gate.subjects.record import Observations, SharedRecord
from omdcheck.gate.subjects.shape import Hung
from omdcheck.gate.subjects.shapes import shape_of
from omdcheck.loading import UsageError


def serve(channel: int, record_file: int) -> None:
    """Answer the gate until it hangs up. Each answer is `Observations`, or a `UsageError`."""
    faulthandler.enable()
    signal.signal(signal.SIGALRM, _give_up)
    gate = Connection(channel)
    subject, kind, settings = gate.recv()
    shape = shape_of(kind, settings)
    sys.argv = [subject.source]
    try:
        loaded = subject.load(kind)
        gate.send(Observations())
        while True:
            script = gate.recv()
            record = SharedRecord(record_file, script)
            gate.send(shape.driver(loaded, script, record).play())
    except UsageError as error:
        gate.send(error)


def _give_up(number: int, frame: FrameType | None) -> None:
    raise Hung
