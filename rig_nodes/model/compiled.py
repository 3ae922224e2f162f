"""Decorators for compiled code: single-threaded, cached on disk, and without bounds checks."""

import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Fused multiply-add only. Full fast-math would let the compiler delete the tests for NaN.
_OPTIONS = {"fastmath": {"contract"}, "error_model": "numpy"}


def kernel(function: _Function) -> _Function:
    """Compile a function on its first call. Its caller checks every shape and index."""
    compiled = numba.njit(cache=True, **_OPTIONS)(function)
    # Numba only watches the kernel's own file, and would keep running an old copy of an imported helper.
    index = getattr(getattr(compiled, "_cache", None), "_cache_file", None)
    if index is not None:
        index._source_stamp = _source_digest(function.__module__)
    return cast(_Function, compiled)


def inline(function: _Function) -> _Function:
    """Compile a small helper that LLVM copies into each kernel that calls it."""
    return cast(_Function, numba.njit(forceinline=True, **_OPTIONS)(function))


@cache
def _source_digest(module_name: str) -> str:
    """Hash a module's source together with that of the project's modules that it imports from."""
    module = sys.modules[module_name]
    digest = sha256(Path(module.__file__ or __file__).read_bytes())
    origins = {
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        for value in vars(module).values()
    }
    for origin in sorted(name for name in origins if isinstance(name, str) and name != module_name):
        if origin.startswith("rig_nodes.") and _holds_compiled_code(sys.modules[origin]):
            digest.update(_source_digest(origin).encode())
    return digest.hexdigest()


def _holds_compiled_code(module: ModuleType) -> bool:
    return any(name in vars(module) for name in ("kernel", "inline", "intrinsic"))
