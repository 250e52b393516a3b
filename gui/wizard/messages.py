"""The training commands' output in the wizard's words, without options or stored names."""

import re

from gui.wizard.metric_descriptions import get_hyperparameter_title, get_metric_title

_PRECISION_PATTERN = re.compile(r", b?float(16|32)\b")
_REMEDIES = {
    " (--set rate)": "",
    " (--set batch)": "",
    'add --numbered-ages (in the window, tick "Numbered folders are ages")': (
        'tick "Numbered folders are ages"'
    ),
    "use --preset tuned": "choose another starting point",
    ", or widen --ages": "",
    "Add --resume to continue": "Click Resume to continue",
    "Check --facenet": "Choose another file",
    "pass it to --facenet": "choose it under Identity network",
}


def localize_message(message: str) -> str:
    for text, replacement in _REMEDIES.items():
        message = message.replace(text, replacement)
    message = re.sub(
        r"--set (\w+)=(\S+) is invalid",
        lambda match: f"{get_hyperparameter_title(match[1])} cannot be {match[2]}",
        message,
    )
    message = re.sub(
        r"the (\w+) loss is not", lambda match: f'"{get_metric_title(match[1])}" is not', message
    )
    return _PRECISION_PATTERN.sub("", message)
