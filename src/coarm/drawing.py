"""What every Matplotlib figure needs."""

import io
from typing import Any


def plain(text: object) -> str:
    """Users' text for a label. Matplotlib would read what stands between two $ as a formula."""
    return str(text).replace("$", r"\$")


def png(figure: Any, **options: Any) -> bytes:
    figure.savefig(content := io.BytesIO(), format="png", **options)
    return content.getvalue()
