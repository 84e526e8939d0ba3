"""The browser's drawing script is built once."""

import gzip

import vl_convert

from hebblab.service.sandboxed import vega_script


def test_it_is_kept_and_a_damaged_copy_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("HEBBLAB_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(vl_convert, "javascript_bundle", iter(["first", "second"]).__next__)
    assert [gzip.decompress(vega_script()) for _ in range(2)] == [b"first"] * 2
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert gzip.decompress(vega_script()) == b"second"
