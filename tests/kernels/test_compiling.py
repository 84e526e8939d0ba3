"""The cache of compiled kernels."""

import os
import subprocess
import sys

PACKAGE = {
    "__init__.py": "",
    "inner.py": "from hebblab.plugin import primitive\n@primitive\ndef gain(): return {gain}\n",
    "outer.py": "from hebblab.plugin import kernel\nfrom .inner import gain\n"
    "@kernel\ndef scaled(x): return gain() * x\n",
}
USE = "from own.outer import scaled; print(scaled(7), len(scaled.stats.cache_hits))"


def answer_and_hits(folder, gain, cache):
    (folder / "own").mkdir(parents=True, exist_ok=True)
    for name, text in PACKAGE.items():
        (folder / "own" / name).write_text(text.format(gain=gain))
    env = os.environ | {"HEBBLAB_CACHE_DIR": str(cache), "PYTHONPATH": str(folder)}
    before = set(folder.rglob("*"))
    done = subprocess.run([sys.executable, "-BPc", USE], env=env, capture_output=True, check=True)
    assert set(folder.rglob("*")) == before
    return tuple(map(int, done.stdout.split()))


def test_the_cache_follows_the_code_and_not_its_place(tmp_path):
    assert answer_and_hits(tmp_path / "here", 2, tmp_path / "cache") == (14, 0)
    assert answer_and_hits(tmp_path / "there", 2, tmp_path / "cache") == (14, 1)
    assert answer_and_hits(tmp_path / "there", 3, tmp_path / "cache") == (21, 0)


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    assert answer_and_hits(tmp_path / "here", 2, tmp_path / "file/cache") == (14, 0)
