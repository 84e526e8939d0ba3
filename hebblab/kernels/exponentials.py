"""exp, log and their kin on vectors, right to a few parts in ten million. NaN stays NaN."""

from hebblab.kernels.compiling import primitive
from hebblab.kernels.vectors import Vector, merge_bits, shift_bits, where

_LN2 = 0.6931471805599453
_WHOLE = 2.0**23  # from here up a float32's last bit is worth 1, so adding it rounds


@primitive(inline=True)
def _exp_parts(x: Vector, k: float) -> tuple[Vector, Vector]:
    """2ⁿ and eʳ − 1, where k x = n ln 2 + r. Terms are paired so that few wait on one another."""
    limit = 88 / abs(k)
    x = where(x < -limit, -limit, x)
    x = where(x > limit, limit, x)
    exponent = x * (k / _LN2) + (_WHOLE + 127)
    r = (exponent - (_WHOLE + 127)) * -_LN2 + k * x
    r2 = r * r
    low, high = 0.49999231 + 0.16667114 * r, 0.04189012 + 0.00831252 * r
    return shift_bits(exponent, 23), r2 * (r2 * high + low) + r


@primitive(inline=True)
def exp(x: Vector) -> Vector:
    """eˣ. It is 0 below −88, and stops growing at 88."""
    power, rest = _exp_parts(x, 1.0)
    return power * rest + power


@primitive(inline=True)
def logistic(x: Vector) -> Vector:
    """1 / (1 + e⁻ˣ)."""
    power, rest = _exp_parts(x, -1.0)
    return 1.0 / (power * rest + (power + 1.0))


@primitive(inline=True)
def tanh(x: Vector) -> Vector:
    """(e²ˣ − 1) / (e²ˣ + 1)."""
    power, rest = _exp_parts(x, 2.0)
    return (power * rest + (power - 1.0)) / (power * rest + (power + 1.0))


@primitive(inline=True)
def log(x: Vector) -> Vector:
    """The natural logarithm of numbers between 1e-37 and 1e37."""
    exponent = merge_bits(shift_bits(x * 2.0**0.5, -23), _WHOLE) - _WHOLE
    near_one = x * shift_bits((_WHOLE + 254) - exponent, 23)
    s = (near_one - 1.0) / (near_one + 1.0)
    s2 = s * s
    series = 2.0 + s2 * (2 / 3 + s2 * (2 / 5 + s2 * (2 / 7)))
    return (exponent - 127.0) * _LN2 + s * series
