"""The cell in 3D in a browser, on viser. Each show draws itself once, and then `step`s in real time."""
