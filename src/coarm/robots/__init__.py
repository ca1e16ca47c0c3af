"""Arms, grippers and cameras behind their protocols, and the controller emulator."""
