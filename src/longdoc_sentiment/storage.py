"""Files that are whole or absent, the cache folder, and content hashes."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xxhash
from filelock import FileLock, Timeout

from .errors import InputError
from .processes import from_all_processes, is_main_process, wait_for_other_processes

Json = dict[str, Any]  # an object on its way to or from a JSON file

_LOCK = "lock"
_FULL_DISK_SIGNS = ("No space left", "disk is full", "not enough space", "file write failed", "unexpected pos")


def cache_folder(name: str) -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "longdoc-sentiment"
    folder = Path(os.environ.get("LONGDOC_SENTIMENT_CACHE") or default) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def whole_file(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """A temporary path (in `scratch`, or beside `path`) that becomes `path` only if the block finishes."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = (scratch or path.parent) / f".{uuid.uuid4().hex}.tmp"
    try:
        yield temporary
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def whole_folder(folder: Path, last: str) -> Iterator[Path]:
    """A staging folder whose files move into `folder` only if the block finishes. Other files there are left alone.

    `last` is the file without which the folder cannot be opened, so a mix of old and new files never poses as whole.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".staging-", dir=folder) as name:
        yield (staging := Path(name))
        (folder / last).unlink(missing_ok=True)
        for path in sorted(staging.rglob("*"), key=lambda path: path == staging / last):
            if path.is_file():
                (target := folder / path.relative_to(staging)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copymode(staging / last, path)  # safetensors makes its files private to their owner
                path.replace(target)


def check_unused(folder: Path, overwrite: bool, ignored: str = "") -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder for the output.")
    kept = (path for path in folder.glob("*") if path.name != ignored and not path.name.startswith("."))
    if not overwrite and any(kept):
        raise InputError(f"{folder} is not empty. Choose another folder, or add --overwrite to replace what it holds.")


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")


def check_output(output: Path, *inputs: str | Path) -> None:
    """Refuses an output that would replace an input, or anything but a regular file."""
    if output.exists() and not output.is_file():
        raise InputError(f"{output} is not a regular file. Give a file name for the output.")
    if output.exists() and any(Path(source).exists() and output.samefile(source) for source in inputs):
        raise InputError(f"The output {output} is also an input. Choose another output name.")


@contextmanager
def exclusive(folder: Path, what: str) -> Iterator[None]:
    """Creates a work folder and holds it against other runs. The system frees the lock if this process is killed.

    A folder that is left empty is removed, but only once its lock is closed, as Windows demands.
    """
    if not is_main_process():
        yield
        return
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is already writing {what}. Wait for it, or choose another output.") from None
    try:
        with lock:
            yield
    finally:
        with suppress(OSError):
            if all(path.name == _LOCK for path in folder.iterdir()):
                (folder / _LOCK).unlink(missing_ok=True)
                folder.rmdir()


def clear(folder: Path) -> None:
    """Empties a folder that `exclusive` holds."""
    for path in folder.glob("*") if is_main_process() else ():
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif path.name != _LOCK:
            path.unlink()


def check_shared(folder: Path) -> None:
    """Processes that train together pass weights to each other through `folder`."""
    proof = folder / f".shared-{from_all_processes(uuid.uuid4().hex)[0]}"
    if is_main_process():
        proof.touch()
    wait_for_other_processes()
    is_seen = from_all_processes(proof.exists())
    if is_main_process():
        proof.unlink()
    if not all(is_seen):
        raise InputError(
            f"Process {is_seen.index(False)} cannot see the first one's files in {folder}. "
            "Training on several machines needs its work folder on a disk that they share."
        )


@contextmanager
def full_disk_named(folder: Path) -> Iterator[None]:
    """torch, safetensors and SQLite each have an error of their own for a full disk."""
    try:
        yield
    except Exception as error:
        if not any(sign in str(error) for sign in _FULL_DISK_SIGNS):
            raise
        raise OSError(
            f"No space left on the disk of {folder}, or on that of the cache ({cache_folder('')}). "
            "Free some, and the same command carries on."
        ) from error


def read_cached_json(path: Path) -> Json | None:
    """None for an entry that is absent or damaged, so that it is made again."""
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return None


def digest(*parts: object) -> str:
    """A hash of JSON-like values and arrays."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True, default=_leaf).encode())


def _leaf(value: object) -> object:
    if hasattr(value, "tobytes") and hasattr(value, "shape"):
        return [list(value.shape), xxhash.xxh3_128_hexdigest(value.tobytes())]
    return str(value)
