"""Keeps a slow stage's result in the run's folder, so that an interrupted run goes on from it."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

Result = TypeVar("Result")


def kept(file: Path, make: Callable[[], Result]) -> Result:
    if file.exists():
        return cast(Result, pickle.loads(file.read_bytes()))
    result, partial = make(), file.with_suffix(".partial")
    partial.write_bytes(pickle.dumps(result))
    partial.replace(file)
    return result
