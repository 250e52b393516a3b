"""The self-test and the window benchmark, which both drive a real main window."""
