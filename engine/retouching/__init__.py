"""Non-destructive corrections of the source photo and of the result."""
