"""The non-learned edit components that the `tuned` weights were trained with and depend on."""
