"""The rules by which a dataset's labels are read."""

from typing import Literal

type LabelRules = Literal["default", "numbered_ages", "legacy"]
"""
- `default` takes an age from a directory's name only if the name clearly is one.
- `numbered_ages` also takes one from any other directory that is named with a number or a range.
- `legacy` reproduces the labels of a run whose settings.json has no `label_rules`: every unpadded
  number under 100 is an age, workbooks are ignored, and a zip's unflagged names are cp437.
"""
