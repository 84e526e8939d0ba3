"""FANN, through its C library."""

import ctypes
import ctypes.util
import tempfile

import numpy as np

from .entries import peer


@peer("backprop", "fann", same_rule=False)
def backprop_fann(w):
    """FANN clips outputs to [0.01, 0.99] in the derivative, so it reaches a lower late error."""
    path = ctypes.util.find_library("floatfann")
    if not path:
        raise ImportError("libfloatfann is not installed")
    lib = ctypes.CDLL(path)
    ptr, uint, real = ctypes.c_void_p, ctypes.c_uint, ctypes.c_float
    for name in ("fann_create_standard_array", "fann_copy", "fann_read_train_from_file"):
        getattr(lib, name).restype = ptr
    sizes = (w.X.shape[1], len(w.start[1]), w.T.shape[1])
    first = ptr(lib.fann_create_standard_array(3, (uint * 3)(*sizes)))
    lib.fann_set_activation_function_hidden(first, 3)  # logistic, at the default steepness 0.5
    lib.fann_set_activation_function_output(first, 3)
    lib.fann_set_learning_rate(first, real(w.lr))
    lib.fann_set_learning_momentum(first, real(w.momentum))

    links = np.zeros(
        lib.fann_get_total_connections(first), [("from", "u4"), ("to", "u4"), ("weight", "f4")]
    )
    address = ptr(links.ctypes.data)
    lib.fann_get_connection_array(first, address)
    links["weight"] = np.concatenate([np.vstack(w.start[i : i + 2]).T.ravel() for i in (0, 2)])
    lib.fann_set_weight_array(first, address, len(links))

    with tempfile.NamedTemporaryFile("w") as file:
        np.savetxt(
            file,
            np.hstack([w.X, w.T]),
            "%.9g",
            header=f"{len(w.X)} {sizes[0]} {sizes[2]}",
            comments="",
        )
        file.flush()
        data = ptr(lib.fann_read_train_from_file(file.name.encode()))

    def run():
        # A copy in FANN 2.2.0 loses the next two settings.
        net = ptr(lib.fann_copy(first))
        lib.fann_set_training_algorithm(net, 0)  # incremental
        lib.fann_set_train_error_function(net, 0)  # linear
        lib.fann_train_on_data(net, data, w.epochs, 0, real(-1))
        lib.fann_get_connection_array(net, address)
        lib.fann_destroy(net)
        lower, upper = np.split(links["weight"].copy(), [(sizes[0] + 1) * sizes[1]])
        lower, upper = lower.reshape(sizes[1], -1).T, upper.reshape(sizes[2], -1).T
        return lower[:-1], lower[-1], upper[:-1], upper[-1]

    return run
