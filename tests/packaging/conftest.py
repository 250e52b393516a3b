"""Make the scripts in packaging/ importable.

The directory has no __init__.py, which would shadow PyPA's `packaging` package.
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "packaging"))
