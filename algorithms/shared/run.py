"""One run of an algorithm: its parameter values, its outputs, and the thread that the core runs on."""

from __future__ import annotations

import queue
import threading
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QEventLoop

from ...core.runtime.errors import InputError
from .outputs import Outputs
from .parameters import Parameters

if TYPE_CHECKING:
    from ...core.io.read.band import Raster
    from ...core.runtime.job import Job
    from .layers import SourceLayer

Result = TypeVar("Result")


class Run(Parameters):
    """Adds layers, outputs and the call to the core to the plain values."""

    def __init__(self, algorithm: Any, parameters: dict[str, Any], context: Any, feedback: Any) -> None:
        super().__init__(algorithm, parameters, context, feedback)
        self.outputs = Outputs(self)

    def __enter__(self) -> Run:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                self.outputs.publish()
        finally:
            self.outputs.discard()

    def layer(self, name: str) -> SourceLayer | None:
        """The features of a vector parameter, as the core takes them."""
        from .layers import read_source

        return read_source(self, name) if self.given(name) else None

    def required_layer(self, name: str) -> SourceLayer:
        layer = self.layer(name)
        if layer is None:
            raise InputError(f"{name} is not set; choose a layer.")
        return layer

    def raster(self, name: str) -> Raster | None:
        from .raster_layers import read_raster

        return read_raster(self, name) if self.given(name) else None

    def required_raster(self, name: str) -> Raster:
        raster = self.raster(name)
        if raster is None:
            raise InputError(f"{name} is not set; choose a raster.")
        return raster

    def rasters(self, name: str) -> list[Raster]:
        from .raster_layers import read_rasters

        return read_rasters(self, name) if self.given(name) else []

    def compute(self, work: Callable[[Job], Result]) -> Result:
        """Return ``work(job)``, computed on a thread that Python created.

        pyproj aborts QGIS when it is used on one of Qt's worker threads. This thread stays behind to
        pass on progress and messages, and to notice Cancel. Read the inputs first: the outputs are
        checked against them here, before the work begins.
        """
        from ...core.io.read.offline import offline_proj
        from ...core.runtime.job import Job, serial_blas

        self.outputs.prepare()
        events: queue.SimpleQueue[tuple[Callable[[Any], None], Any]] = queue.SimpleQueue()
        stop = threading.Event()
        outcome: dict[str, Any] = {}
        job = Job(
            threads=self.integer("THREADS") or 0,
            on_progress=lambda share: events.put((self.feedback.setProgress, 100 * share)),
            on_info=lambda message: events.put((self.feedback.pushInfo, message)),
            on_warning=lambda message: events.put((self.feedback.pushWarning, message)),
            is_cancelled=stop.is_set,
            scheduler=self.text("SCHEDULER"),
            force=self.flag("FORCE"),
        )

        def guarded() -> None:
            try:
                with serial_blas(), offline_proj(), job.on_this_thread():
                    outcome["result"] = work(job)
            except BaseException as error:  # noqa: BLE001 - raised again on the waiting thread.
                traceback.clear_frames(error.__traceback__)  # Its variables may hold pyproj objects.
                outcome["error"] = error

        thread = threading.Thread(target=guarded, name="spatialcv")
        thread.start()
        # qgis_process hears of progress and Ctrl-C only through events. Anywhere else they could delete a closed
        # dialog, or start another action, under the caller's feet.
        needs_events = QgsApplication.platform() == "qgis_process"
        try:
            while thread.is_alive() or not events.empty():
                thread.join(0.1)
                while not events.empty():
                    receiver, value = events.get()
                    receiver(value)
                if needs_events:
                    QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
                if self.feedback.isCanceled():
                    stop.set()
        finally:
            stop.set()
            thread.join()
        if "error" in outcome:
            raise outcome["error"]
        self.check()
        return outcome["result"]
