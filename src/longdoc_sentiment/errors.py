"""The errors that a user can act on. Each message names the cause and the fix."""

from collections.abc import Iterable
from importlib.util import find_spec


class InputError(ValueError):
    """A file, option, model name or installation is wrong. The command exits with status 2."""


class MissingExtra(InputError):
    """An optional library is not installed. That is no fault of one file, so it is never an error on a row."""


class TransferError(RuntimeError):
    """A download or an upload failed through no fault of the input. The command exits with status 1."""


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtra(
                f"This needs {module}, from the '{extra}' extra. In a clone of longdoc-sentiment run: "
                f'pip install ".[{extra}]"'
            )


def listed(values: Iterable[object], most: int = 12) -> str:
    """Quoted values for a message, cut to a readable number and length."""
    names = [repr(str(value)[:40]) for value in values]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
