"""The commands behind the menus and buttons: opening, saving, importing, pinning and exporting."""
