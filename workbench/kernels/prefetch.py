"""Software prefetch intrinsic."""

from typing import Any

from llvmlite import ir
from numba import types

from workbench.kernels.simd import intrinsic


@intrinsic
def prefetch_element(_typing: Any, array: Any, index: Any) -> Any:
    """Prefetch `array.flat[index]` into the CPU cache. `index` may be out of bounds."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        byte_pointer, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [byte_pointer, int32, int32, int32])
        address = builder.bitcast(builder.gep(data, [arguments[1]]), byte_pointer)
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=function_type)
        builder.call(function, [address, int32(0), int32(3), int32(1)])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate_code
