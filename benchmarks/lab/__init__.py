"""Measurements of a whole lab, over HTTP. They start their labs as the tests do."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tests"))
