"""SIMD byte comparisons and population count, as target-independent LLVM intrinsics."""

from typing import Any

from llvmlite import ir
from numba import extending, types

intrinsic: Any = extending.intrinsic  # Any: mypy cannot tell that callers omit the first argument.
SIMD_WIDTH = 32
_BYTES = ir.VectorType(ir.IntType(8), SIMD_WIDTH)


def _load_vector(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    address = builder.gep(array.data, [arguments[1]])
    return builder.load(builder.bitcast(address, _BYTES.as_pointer()), align=1)


def _pack_mask(builder: Any, predicates: Any) -> Any:
    return builder.zext(builder.bitcast(predicates, ir.IntType(SIMD_WIDTH)), ir.IntType(64))


@intrinsic
def simd_equal_mask(_typing: Any, data: Any, start: Any, byte: Any) -> Any:
    """Set bit i if `data[start + i] == byte`. All `SIMD_WIDTH` bytes must exist."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_BYTES(None), arguments[2], ir.IntType(32)(0))
        repeated = builder.shuffle_vector(
            first, first, ir.VectorType(ir.IntType(32), SIMD_WIDTH)(None)
        )
        loaded = _load_vector(context, builder, signature, arguments)
        return _pack_mask(builder, builder.icmp_unsigned("==", loaded, repeated))

    return types.uint64(data, types.int64, types.uint8), generate_code


@intrinsic
def simd_non_ascii_mask(_typing: Any, data: Any, start: Any) -> Any:
    """Set bit i if `data[start + i] > 127`. All `SIMD_WIDTH` bytes must exist."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = _load_vector(context, builder, signature, arguments)
        return _pack_mask(builder, builder.icmp_signed("<", loaded, _BYTES(None)))

    return types.uint64(data, types.int64), generate_code


@intrinsic
def count_bits(_typing: Any, word: Any) -> Any:
    """Count the set bits of the 64-bit integer `word`."""

    def generate_code(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(word), generate_code
