"""Calls from a kernel to a C function, such as a `ctypes` callback, given its address.

An address is a plain integer argument, so the calling kernel stays cacheable.
"""

import ctypes
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LevelCallback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


@intrinsic
def call_level_callback(context: Any, address: Any, field: Any, a: Any, b: Any) -> Any:
    """Return `callback(field, a, b)` for the `LevelCallback` at `address`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(ir.IntType(64), [ir.IntType(64)] * 3)
        function = builder.inttoptr(arguments[0], function_type.as_pointer())
        return builder.call(function, arguments[1:])

    return types.int64(*[types.int64] * 4), generate_code
