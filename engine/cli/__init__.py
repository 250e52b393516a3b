"""The engine's commands. Each module defines its arguments in `configure_parser`.

`main` imports all of them, so each lists its slow imports in `__lazy_modules__`. Python 3.12
ignores that list, so modules that import torch are imported inside functions, after validation.
"""
