"""Explicit vectors of float32 for kernels, as Numba intrinsics.

A vector is `LANES` numbers. Vectors and scalars mix under `+ - * /` and `abs`, and comparing them
gives a mask for `where`. Sums are made in the order written, so results are repeatable. LLVM
turns all of it into whatever instructions the CPU has. Nothing here checks bounds: an index is a
number or a tuple, and the array's last axis must be contiguous.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import cgutils, codegen, types
from numba.core.types.containers import BaseTuple, UniTuple
from numba.core.typing import templates
from numba.extending import intrinsic, lower_builtin, models, register_model
from numba.np.arrayobj import populate_array

_FEATURES = numba.config.CPU_FEATURES
LANES = (
    16 if "+avx512f" in (codegen.get_host_cpu_features() if _FEATURES is None else _FEATURES) else 8
)
"""The numbers in one vector."""

type Vector = Any
"""A vector has no Python class: it exists only inside compiled code."""

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FUSE = ("contract",)  # any flag also keeps Numba from adding its own, which would reorder sums


class _Lanes(types.Type):
    def __init__(self, count: int, mask: bool = False) -> None:
        self.count, self.mask = count, mask
        self.llvm = ir.VectorType(ir.IntType(1) if mask else _FLOAT, count)
        super().__init__(f"{'mask' if mask else 'vector'}{count}")


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))
_ONE = _Lanes(LANES)


class _Writer:
    """Writes the LLVM instructions for one use of an intrinsic."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.types, self.result = signature.args, signature.return_type

    def number(self, argument: int, kind: Any) -> Any:
        return self.context.cast(self.builder, self.values[argument], self.types[argument], kind)

    def vector(self, argument: int, count: int = LANES) -> Any:
        if isinstance(self.types[argument], _Lanes):
            return self.values[argument]
        return self.repeat(self.number(argument, types.float32), count)

    def repeat(self, value: Any, count: int) -> Any:
        one = self.builder.insert_element(ir.VectorType(value.type, 1)(None), value, _INT(0))
        return self.pick(one, one, [0] * count)

    def pick(self, a: Any, b: Any, places: list[int]) -> Any:
        return self.builder.shuffle_vector(a, b, ir.VectorType(_INT, len(places))(places))

    def address(self, of: Any) -> Any:
        """The place that the first two arguments, an array and an index, point to."""
        kind, index = self.types[:2]
        array = self.context.make_array(kind)(self.context, self.builder, self.values[0])
        if isinstance(index, BaseTuple):
            place = cgutils.get_item_pointer(
                self.context, self.builder, kind, array, self.indices(1)
            )
        else:
            place = self.builder.gep(array.data, [self.number(1, types.intp)])
        return self.builder.bitcast(place, of.as_pointer())

    def first(self, argument: int) -> Any:
        count = self.repeat(self.number(argument, types.int32), LANES)
        return self.builder.icmp_signed("<", count.type(list(range(LANES))), count)

    def call(self, name: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, values)

    def add(self, a: Any, b: Any) -> Any:
        return self.builder.fadd(a, b, flags=_FUSE)

    def larger(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(">", a, b), a, b)

    def fold(self, vector: Any, join: Callable[[Any, Any], Any], keep: int = 1) -> Any:
        """Join all lanes that are a multiple of `keep` apart."""
        apart = LANES // 2
        while apart >= keep:
            vector = join(vector, self.pick(vector, vector, [i ^ apart for i in range(LANES)]))
            apart //= 2
        return vector

    def array(self, data: Any, shape: list[Any]) -> Any:
        array = self.context.make_array(self.result)(self.context, self.builder)
        strides = [shape[0].type(self.result.dtype.bitwidth // 8)]
        for length in shape[:0:-1]:
            strides.insert(0, self.builder.mul(strides[0], length))
        populate_array(array, data, shape, strides, strides[-1], None)
        return array._getvalue()

    def indices(self, argument: int) -> list[Any]:
        wanted = UniTuple(types.intp, len(self.types[argument]))
        return list(cgutils.unpack_tuple(self.builder, self.number(argument, wanted)))


_intrinsic = cast(Callable[[Any], Callable[..., Any]], intrinsic(prefer_literal=True))


def _code(signature: Any, write: Callable[[_Writer], Any]) -> Any:
    def generate(context: Any, *rest: Any) -> Any:
        value = write(_Writer(context, *rest))
        return context.get_dummy_value() if signature.return_type is types.void else value

    return signature, generate


# Making and moving vectors.


@_intrinsic
def zeros(_: Any, count: Any) -> Any:
    """A constant `count` of zero vectors, joined into a wide one that acts like any other."""
    wide = _Lanes(count.literal_value * LANES)
    return _code(wide(count), lambda w: wide.llvm(None))


@_intrinsic
def size(_: Any, vector: Any) -> Any:
    """The number of lanes."""
    return _code(types.int64(vector), lambda w: ir.IntType(64)(vector.count))


@_intrinsic
def splat(_: Any, value: Any) -> Any:
    """The value in every lane."""
    return _code(_ONE(value), lambda w: w.vector(0))


@_intrinsic
def lanes(_: Any) -> Any:
    """0, 1, 2, …"""
    return _code(_ONE(), lambda w: _ONE.llvm([float(i) for i in range(LANES)]))


@_intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    """The lane with a constant index, in every lane."""
    places = [index.literal_value] * LANES
    return _code(_ONE(_ONE, index), lambda w: w.pick(w.values[0], w.values[0], places))


@_intrinsic
def peek(_: Any, array: Any, at: Any) -> Any:
    """One float32, without Python's test for a negative index."""
    return _code(types.float32(array, at), lambda w: w.builder.load(w.address(_FLOAT)))


@_intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """The vector that starts at an index."""
    return _code(_ONE(array, at), lambda w: w.builder.load(w.address(_ONE.llvm), align=4))


@_intrinsic
def load_like(_: Any, array: Any, at: Any, like: Any) -> Any:
    """Load a vector as wide as `like`."""
    return _code(like(array, at, like), lambda w: w.builder.load(w.address(like.llvm), align=4))


@_intrinsic
def load_first(_: Any, array: Any, at: Any, count: Any) -> Any:
    """Load at most `count` numbers, and fill the other lanes with 0."""

    def write(w: _Writer) -> Any:
        values = w.address(_ONE.llvm), _INT(4), w.first(2), _ONE.llvm(None)
        return w.call(f"masked.load.v{LANES}f32.p0", _ONE.llvm, *values)

    return _code(_ONE(array, at, count), write)


@_intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    """Write a vector, starting at an index."""
    return _code(
        types.void(array, at, vector),
        lambda w: w.builder.store(w.values[2], w.address(vector.llvm), align=4),
    )


@_intrinsic
def store_first(_: Any, array: Any, at: Any, vector: Any, count: Any) -> Any:
    """Write at most `count` lanes."""

    def write(w: _Writer) -> Any:
        values = w.values[2], w.address(_ONE.llvm), _INT(4), w.first(3)
        return w.call(f"masked.store.v{LANES}f32.p0", ir.VoidType(), *values)

    return _code(types.void(array, at, vector, count), write)


@_intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring 64 bytes into the cache. Any index is safe."""

    def write(w: _Writer) -> Any:
        return w.call("prefetch.p0", ir.VoidType(), w.address(_FLOAT), _INT(0), _INT(3), _INT(1))

    return _code(types.void(array, at), write)


@_intrinsic
def window(_: Any, array: Any, at: Any, shape: Any) -> Any:
    """The numbers from an index on, as an array of this shape. It does not keep them alive."""
    return _code(
        types.Array(array.dtype, len(shape), "C")(array, at, shape),
        lambda w: w.array(w.address(w.context.get_data_type(array.dtype)), w.indices(2)),
    )


@_intrinsic
def scratch(_: Any, rows: Any, columns: Any) -> Any:
    """An aligned matrix of constant shape on the stack. It lasts until the function returns."""

    def write(w: _Writer) -> Any:
        data = cgutils.alloca_once(w.builder, _FLOAT, rows.literal_value * columns.literal_value)
        data.align = 64
        return w.array(data, list(w.values))

    return _code(types.float32[:, ::1](rows, columns), write)


# Arithmetic.


def _operator(function: Any, write: Callable[..., Any], *, mask: bool = False) -> None:
    def generic(self: Any, arguments: Any, _: Any) -> Any:
        counts = {a.count for a in arguments if isinstance(a, _Lanes)}
        if len(counts) == 1 and all(isinstance(a, _Lanes | types.Number) for a in arguments):
            return _Lanes(counts.pop(), mask)(*arguments)
        return None

    def generate(*parts: Any) -> Any:
        w = _Writer(*parts)
        return write(w, *(w.vector(i, w.result.count) for i in range(len(w.values))))

    template = type("Operator", (templates.AbstractTemplate,), {"generic": generic})
    templates.infer_global(function)(template)
    for kinds in (_Lanes,), (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes):
        lower_builtin(function, *kinds)(generate)


for _name, _llvm in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in getattr(operator, _name), getattr(operator, f"i{_name}"):
        _operator(_function, lambda w, a, b, op=_llvm: getattr(w.builder, op)(a, b, flags=_FUSE))
for _name, _llvm in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _function = getattr(operator, _name)
    _operator(_function, lambda w, a, b, op=_llvm: w.builder.fcmp_ordered(op, a, b), mask=True)
_operator(operator.neg, lambda w, a: w.builder.fneg(a))
_operator(abs, lambda w, a: w.call(f"fabs.v{a.type.count}f32", a.type, a))


@_intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    """Choose lane by lane. Every comparison with NaN is false."""
    return _code(
        _Lanes(mask.count)(mask, yes, no),
        lambda w: w.builder.select(w.values[0], w.vector(1, mask.count), w.vector(2, mask.count)),
    )


@_intrinsic
def store_chosen(_: Any, array: Any, at: Any, vector: Any, mask: Any) -> Any:
    """Write the chosen lanes side by side, as float32 or int32, and count them. It needs room for
    a whole vector."""

    def write(w: _Writer) -> Any:
        name = f"experimental.vector.compress.v{LANES}f32"
        chosen = w.call(name, _ONE.llvm, w.values[2], w.values[3], _ONE.llvm(ir.Undefined))
        if array.dtype == types.int32:
            chosen = w.builder.fptosi(chosen, ir.VectorType(_INT, LANES))
        w.builder.store(chosen, w.address(chosen.type), align=4)
        bits = w.builder.bitcast(w.values[3], ir.IntType(LANES))
        return w.builder.ctpop(w.builder.zext(bits, ir.IntType(64)))

    return _code(types.int64(array, at, vector, mask), write)


@_intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    """Each lane's square root."""
    return _code(
        vector(vector), lambda w: w.call(f"sqrt.v{vector.count}f32", vector.llvm, *w.values)
    )


@_intrinsic
def shift_bits(_: Any, vector: Any, places: Any) -> Any:
    """Shift each lane's 32 bits left by a constant, or right if it is negative."""

    def write(w: _Writer) -> Any:
        whole = ir.VectorType(_INT, vector.count)
        shift = w.builder.shl if places.literal_value > 0 else w.builder.lshr
        by = whole([abs(places.literal_value)] * vector.count)
        return w.builder.bitcast(shift(w.builder.bitcast(w.values[0], whole), by), vector.llvm)

    return _code(vector(vector, places), write)


@_intrinsic
def merge_bits(_: Any, vector: Any, other: Any) -> Any:
    """The bitwise or of each lane with another float32."""

    def write(w: _Writer) -> Any:
        whole = ir.VectorType(_INT, vector.count)
        a, b = (w.builder.bitcast(w.vector(i, vector.count), whole) for i in (0, 1))
        return w.builder.bitcast(w.builder.or_(a, b), vector.llvm)

    return _code(vector(vector, other), write)


# From lanes to numbers.


@_intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""
    return _code(
        types.float32(_ONE),
        lambda w: w.builder.extract_element(w.fold(w.values[0], w.add), _INT(0)),
    )


@_intrinsic
def largest(_: Any, vector: Any) -> Any:
    """The largest lane."""
    return _code(
        types.float32(_ONE),
        lambda w: w.builder.extract_element(w.fold(w.values[0], w.larger), _INT(0)),
    )


@_intrinsic
def interleaved_sums(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """In each group of four lanes, that group's Σa, Σb, Σc and Σd."""

    def write(w: _Writer) -> Any:
        def join(x: Any, y: Any, order: tuple[int, ...]) -> Any:
            low = [group + i for group in range(0, LANES, 4) for i in order]
            return w.add(w.pick(x, y, low), w.pick(x, y, [i + 2 for i in low]))

        ab, cd = (join(w.values[i], w.values[i + 1], (0, LANES, 1, LANES + 1)) for i in (0, 2))
        return join(ab, cd, (0, 1, LANES, LANES + 1))

    return _code(_ONE(_ONE, _ONE, _ONE, _ONE), write)


@_intrinsic
def add_groups(_: Any, vector: Any) -> Any:
    """The sum of all the groups of four lanes, in every group."""
    return _code(_ONE(_ONE), lambda w: w.fold(w.values[0], w.add, keep=4))
