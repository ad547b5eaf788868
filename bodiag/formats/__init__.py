"""Open runs from other tools' files, and write bodiag's own."""

from bodiag.formats.export import export_csv, to_csv
from bodiag.formats.folders import fingerprint
from bodiag.formats.limits import MAX_UPLOAD_BYTES
from bodiag.formats.loading import choices, load, load_upload, preview, read_table
from bodiag.formats.native import dumps
from bodiag.formats.recorder import Recorder
from bodiag.formats.roles import ROLES
from bodiag.formats.settings import Ambiguous

__all__ = [
    "MAX_UPLOAD_BYTES",
    "ROLES",
    "Ambiguous",
    "Recorder",
    "choices",
    "dumps",
    "export_csv",
    "fingerprint",
    "load",
    "load_upload",
    "preview",
    "read_table",
    "to_csv",
]
