"""The arm's path laid over the model's, as Tikka draws them."""

from coarm.report.page import Part, new_figure
from coarm.runs.folder import Metrics
from coarm.tasks.theses.arm import TOLERANCE


def path_part(episode: Metrics) -> Part:
    figure = new_figure(height=2.6)
    seconds, panels = [row["seconds"] for row in episode], figure.subplots(1, 4)
    for axes, name in zip(panels, ("x", "y", "z", "distance"), strict=True):
        axes.plot(seconds, [row[f"model_{name}"] for row in episode], color="#9fc2e0", lw=3, label="model")
        axes.plot(seconds, [row[name] for row in episode], color="#17456e", label="arm")
        axes.set(xlabel="seconds", ylabel=f"{name} (m)")
    panels[-1].axhline(TOLERANCE, color="black", lw=0.8)
    panels[-1].legend()
    return Part(
        "The first episode", "The tool of the arm, and of the training model at the same commands.", figure
    )
