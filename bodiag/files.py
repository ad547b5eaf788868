"""Writing a file whole, so that a failure leaves the old one as it was."""

import shutil
import uuid
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from bodiag.errors import InputError


def write_whole(path: str | PathLike[str], parts: Iterable[bytes]) -> None:
    """Write a file through a draft beside it, which takes its place once complete.

    Args:
        path: The file. A link is followed.
        parts: Its bytes, in pieces.

    Raises:
        InputError: It cannot be written. An old file is then as it was.
    """
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    existed = target.is_file()
    try:
        if target.exists() and not existed:  # a device or a pipe, such as /dev/stdout, cannot be replaced
            with Path(path).open("wb") as file:
                return file.writelines(parts)
        with draft.open("xb") as file:
            file.writelines(parts)
        if existed:
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        kept = "The old file is as it was" if existed else "Nothing was saved"
        raise cannot_write(path, error, kept) from error
    finally:
        if draft.exists():
            draft.unlink()


def cannot_write(path: str | PathLike[str], error: OSError, kept: str) -> InputError:
    """The error for a write to `path` that failed with `error`. `kept` is a sentence on what is safe."""
    cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else str(error.strerror).lower()
    return InputError(f"Cannot write {path}: {cause}. {kept}. Put that right, or choose another place.")
