"""`hebblab train` runs a rule in its own process, where its author can see what goes wrong."""

import io
import os
import pty
import subprocess
from contextlib import suppress

import pytest
from click.testing import CliRunner

from hebblab.cli import main
from hebblab.scaffold import write_package
from support.labs import HEBBLAB

STEP = "        return loss / len(data)"


def train_command(folder, old, new):
    file = write_package("mine", "classification", folder)[0]
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    return ["train", str(folder / "spec.yaml"), "--plugins-dir", str(folder)]


def test_an_error_has_its_whole_traceback_and_can_open_the_debugger(tmp_path):
    command = [*HEBBLAB, *train_command(tmp_path, STEP, "        return W @ b"), "--pdb"]
    done = subprocess.run(command, input="p W.shape\nq\n", capture_output=True, text=True)
    assert done.returncode == 1
    assert "in train_epoch\n    return W @ b" in done.stderr
    assert "(Pdb) (3, 4)" in done.stdout


def test_a_breakpoint_has_the_terminal_to_itself(tmp_path):
    stop = f"        if epoch.index == 3:\n            breakpoint()\n{STEP}"
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = os.environ | {"TERM": "xterm", "PYTHONBREAKPOINT": ""}
    command = [*HEBBLAB, *train_command(tmp_path, STEP, stop)]
    with (
        subprocess.Popen(command, env=env, **streams) as process,
        io.FileIO(ours, "r+") as terminal,
    ):
        os.close(theirs)
        terminal.write(b"p epoch.index * 111\nc\n")
        shown = b""
        with suppress(OSError):  # how a terminal says that the process has gone
            while piece := terminal.read(4096):
                shown += piece
    before, _, after = shown.decode().partition("train_epoch()")
    assert process.returncode == 0
    assert "starting" in before
    assert "333" in after
    assert "test_accuracy" in after
    assert "━" not in after


def test_a_plugin_that_fails_on_import_has_its_whole_traceback(tmp_path):
    command = train_command(tmp_path, "HEBBLAB_API = 1", "np.zeros(-1)")
    said = CliRunner().invoke(main, command).stderr
    assert "line 7, in <module>\n    np.zeros(-1)" in said
    assert "The plugin hebblab_mine.py did not load" in said


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (STEP, "", "`train_epoch` must return the loss"),
        ('state["b"])))', 'state["b"])))[:, 0]', r"a column for each output unit, .* \(64,\)"),
        ("        return 1 / (1", "        1 / (1", "but gave NoneType"),
    ],
)
def test_a_wrong_return_value_is_named(tmp_path, old, new, complaint):
    with pytest.raises(TypeError, match=complaint):
        CliRunner().invoke(main, train_command(tmp_path, old, new), catch_exceptions=False)
