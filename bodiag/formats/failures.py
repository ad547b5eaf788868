"""The boundary at which whatever goes wrong with a source becomes an `InputError` that names it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from bodiag.errors import InputError
from bodiag.formats.settings import Ambiguous


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Readers index into a source as if it were well formed. A lookup or conversion that fails means it is not."""
    try:
        yield
    except Ambiguous as error:
        question = f"{name}: {error.question[0].lower()}{error.question[1:]}"
        raise Ambiguous(error.setting, question, error.candidates, error.suggested) from None
    except InputError as error:
        raise InputError(f"Cannot read {name}. {error}") from None
    except FileNotFoundError:
        raise InputError(f"There is no file or folder {name}. Check the path.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {str(error.strerror or error).lower()}.") from error
    except UnicodeError:
        raise InputError(
            f'Cannot read {name}. It is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in Excel).'
        ) from None
    except RecursionError:
        raise InputError(f"Cannot read {name}. Its lists or dicts are nested too deeply.") from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, sqlite3.Error) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(
            f"Cannot read {name}. It is damaged, or not laid out as its tool writes it: {cause}."
        ) from error
