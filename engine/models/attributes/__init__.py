"""Gray hair, hairline, beard and glasses: their estimation, and the layers that change them."""
