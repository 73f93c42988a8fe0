"""A sparse matrix times a dense one: SciPy's sums in SciPy's order, with the processor's widest instructions.

SciPy is built for any processor and keeps each running sum in memory, which makes it several times slower.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from llvmlite import binding as llvm  # type: ignore[import-untyped]
from numpy.typing import NDArray
from scipy import sparse

WIDTH = 64
Block = NDArray[np.float32]
"""A matrix of WIDTH columns."""
_ROW = f"<{WIDTH} x float>"
# For each row: out[row] = the sum of values[k] * dense[columns[k]], for k from starts[row] to starts[row + 1].
_SOURCE = f"""
define void @product(i64 %rows, ptr %starts, ptr %columns, ptr %values, ptr %dense, ptr %out) {{
start:
  br label %next_row
next_row:
  %row = phi i64 [0, %start], [%following, %store]
  %first = phi i64 [0, %start], [%end, %store]
  %finished = icmp eq i64 %row, %rows
  br i1 %finished, label %return, label %bounds
bounds:
  %following = add i64 %row, 1
  %end_at = getelementptr i64, ptr %starts, i64 %following
  %end = load i64, ptr %end_at
  br label %next_entry
next_entry:
  %k = phi i64 [%first, %bounds], [%next_k, %add]
  %sum = phi {_ROW} [zeroinitializer, %bounds], [%next_sum, %add]
  %summed = icmp eq i64 %k, %end
  br i1 %summed, label %store, label %add
add:
  %column_at = getelementptr i32, ptr %columns, i64 %k
  %column = load i32, ptr %column_at
  %dense_at = getelementptr {_ROW}, ptr %dense, i32 %column
  %dense_row = load {_ROW}, ptr %dense_at, align 4
  %value_at = getelementptr float, ptr %values, i64 %k
  %value = load <1 x float>, ptr %value_at
  %repeated = shufflevector <1 x float> %value, <1 x float> poison, <{WIDTH} x i32> zeroinitializer
  %term = fmul {_ROW} %repeated, %dense_row
  %next_sum = fadd {_ROW} %sum, %term
  %next_k = add i64 %k, 1
  br label %next_entry
store:
  %out_at = getelementptr {_ROW}, ptr %out, i64 %row
  store {_ROW} %sum, ptr %out_at, align 4
  br label %next_row
return:
  ret void
}}
"""


def new_block(rows: int) -> Block:
    """Zeros, placed so that no load straddles two lines of the processor's cache."""
    memory = np.zeros((rows + 1) * WIDTH, np.float32)
    return memory[-memory.ctypes.data % 64 // memory.itemsize :][: rows * WIDTH].reshape(rows, WIDTH)


def product(matrix: sparse.csr_matrix, dense: Block, out: Block) -> Block:
    """`matrix @ dense`, written to `out`."""
    if (dense.shape, out.shape) != ((matrix.shape[1], WIDTH), (matrix.shape[0], WIDTH)):
        raise ValueError(f"The shapes {matrix.shape} and {dense.shape} do not multiply to {out.shape}.")
    parts = (
        (matrix.indptr, "i8"),
        (matrix.indices, "i4"),
        (matrix.data, "f4"),
        (dense, "f4"),
    )
    arrays = [*(np.ascontiguousarray(array, dtype) for array, dtype in parts), np.asarray(out, "f4", "C", copy=False)]
    function = ctypes.CFUNCTYPE(None, ctypes.c_int64, *[ctypes.c_void_p] * len(arrays))
    function(_compiled().get_function_address("product"))(len(out), *(array.ctypes.data for array in arrays))
    return out


@cache
def _compiled() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), jit=True
    )
    return llvm.create_mcjit_compiler(llvm.parse_assembly(_SOURCE), machine)
