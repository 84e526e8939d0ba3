"""Training speed: each rule beside its peers, on the same data and one thread each."""

import os

# The libraries read these when they are imported.
for _pool in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{_pool}_NUM_THREADS"] = "1"
os.environ["NPROC"] = "1"
os.environ.setdefault("MPLBACKEND", "Agg")
os.environ.setdefault(
    "XLA_FLAGS",
    "--xla_cpu_multi_thread_eigen=false"
    " --xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000",
)
