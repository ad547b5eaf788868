"""Writing a file whole, so that a failure leaves the old one as it was."""

import shutil
import uuid
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from bodiag.errors import InputError


def write_whole(path: str | PathLike[str], parts: Iterable[bytes]) -> None:
    """Write `parts` to a draft beside `path`, which takes its place once complete. A link is followed."""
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
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else str(error.strerror).lower()
        kept = "The old file is as it was" if existed else "Nothing was saved"
        raise InputError(f"Cannot write {path}: {cause}. {kept}. Put that right, or choose another place.") from error
    finally:
        if draft.exists():
            draft.unlink()
