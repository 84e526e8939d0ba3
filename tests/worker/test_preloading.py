"""What the worker's main process loads must survive a fork."""

import subprocess
import sys

FORKING = """
import multiprocessing
from hebblab.worker import main

def work():
    import polars as pl
    from hebblab.training.local import train
    numbers = pl.DataFrame({"n": range(300_000)})
    print(numbers.group_by(pl.col("n") % 7).len().sort("n")["len"].sum())
    print(train({"rule": "perceptron", "data": {"dataset": "iris"}}).status)

main.preload()
child = multiprocessing.get_context("fork").Process(target=work)
child.start()
child.join(100)
child.kill()
"""


def test_a_forked_process_can_use_the_libraries_that_have_thread_pools():
    done = subprocess.run([sys.executable, "-Puc", FORKING], capture_output=True, text=True)
    assert done.stdout.split() == ["300000", "succeeded"], done.stderr
