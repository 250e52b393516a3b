"""The start page, and the workbench with its side panels and tabs."""
