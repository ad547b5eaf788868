"""Open runs from other tools' files, and write bodiag's own."""

from bodiag.formats.delimited import read_frame
from bodiag.formats.settings import Ambiguous

__all__ = ["Ambiguous", "read_frame"]
