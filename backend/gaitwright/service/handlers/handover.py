"""Exporting for a robot or another trainer."""

from gaitwright import api
from gaitwright.core.requests import Files, handover
from gaitwright.service import runs
from gaitwright.service.handlers.base import checked, handle, rig_of
from gaitwright.service.worker import Work


@handle.register
def _export_motion(request: handover.ExportMotion, _: Work) -> bytes:
    from gaitwright.export.formats import export_motion

    rig = rig_of(request.rig)
    return export_motion(checked(request.motion, rig), rig, request.format)


@handle.register
def _export_rig(request: handover.ExportRig, _: Work) -> Files:
    from gaitwright.export.formats import export_rig

    return export_rig(rig_of(request.rig), request.format, request.name)


@handle.register
def _export_policy(request: handover.ExportPolicy, work: Work) -> bytes:
    return api.export(runs.find_run(work.runs, request.run), "onnx")
