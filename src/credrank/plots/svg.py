"""Writing SVG in one drawing. `savefig` takes two, and measures every word anew for each."""

import io
from typing import Any

from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG

from credrank.plots.lettering import text_size


class _Renderer(RendererSVG):
    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        if ismath:
            return super().get_text_width_height_descent(s, prop, ismath)
        return text_size(s, prop)


class _Canvas(FigureCanvasSVG):
    def __init__(self, figure: Any) -> None:
        super().__init__(figure)
        self._ruler = _Renderer(1, 1, io.StringIO())

    def get_renderer(self) -> RendererSVG:
        return self._ruler


def as_svg(figure: Any, dpi: int, metadata: dict[str, Any]) -> bytes:
    """Lay out a sheet and draw it. `dpi` is that of any part too fine for vectors."""
    _Canvas(figure)
    figure.set_dpi(72)
    figure.get_layout_engine().execute(figure)
    figure.set_layout_engine("none")
    (width, height), file = figure.get_size_inches(), io.StringIO()
    vectors = _Renderer(72 * width, 72 * height, file, image_dpi=dpi, metadata=metadata)
    figure.draw(MixedModeRenderer(figure, width, height, dpi, vectors))
    vectors.finalize()
    return file.getvalue().encode()
