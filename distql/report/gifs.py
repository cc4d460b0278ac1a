"""Pictures for a GIF's frames: from figures, from arrays, and from text."""

import io
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont
from rich.console import Console
from rich.text import Text

from distql.report.style import INK

_LONGEST_SIDE, _NARROWEST = 560, 360
_CAPTION_HEIGHT, _MARGIN = 30, 12
_CHARACTER = 12, 24  # pixels across and down
_MOST_COLUMNS, _MOST_LINES = 100, 50
_LAST_FRAME_MS = 1500


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(
        Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSansMono.ttf"), size
    )


def of_figure(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def of_array(pixels: np.ndarray) -> Image.Image:
    picture = Image.fromarray(np.asarray(pixels, np.uint8)).convert("RGB")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return picture


def of_text(text: Text) -> Image.Image:
    """Terminal colours are kept: Taxi, for one, shows its cab by colour alone."""
    lines, console = text.split()[:_MOST_LINES], Console()
    across, down = _CHARACTER
    columns = min(max(map(len, lines), default=0), _MOST_COLUMNS)
    size = across * columns + 2 * _MARGIN, down * len(lines) + 2 * _MARGIN
    picture = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(picture)
    for row, line in enumerate(lines):
        for column, character in enumerate(line.plain[:columns]):
            look = line.get_style_at_offset(console, column)
            x, y = _MARGIN + across * column, _MARGIN + down * row
            if look.bgcolor:
                pen.rectangle((x, y, x + across, y + down), look.bgcolor.get_truecolor())
            pen.text(
                (x, y), character, look.color.get_truecolor() if look.color else INK, _font(20)
            )
    return picture


class Film:
    """Frames in a GIF's 256 colours. If those are `steady`, it stores only what moves."""

    def __init__(self, steady: bool = False) -> None:
        self._frames: list[Image.Image] = []
        self._steady = steady
        self._palette: Image.Image | None = None

    def add(self, picture: Image.Image, caption: str) -> None:
        frame = _on_white(picture, max(picture.width, _NARROWEST), picture.height, _CAPTION_HEIGHT)
        ImageDraw.Draw(frame).text((_MARGIN, 7), caption, INK, _font(14))
        if not self._steady:
            self._frames.append(frame.quantize(method=Image.Quantize.FASTOCTREE))
            return
        self._palette = self._palette or frame.quantize(method=Image.Quantize.FASTOCTREE)
        frame = frame.quantize(palette=self._palette, dither=Image.Dither.NONE)
        colours = np.reshape(frame.getpalette() or [], (-1, 3))
        colours[np.asarray(frame)[0, 0]] = 255  # Pillow maps white to a colour only near it
        frame.putpalette(colours.ravel().tolist())
        self._frames.append(frame)

    def encoded(self, milliseconds: int) -> bytes:
        """It loops, resting on its last frame. Frames of text differ in size, so are padded."""
        size = tuple(np.max([frame.size for frame in self._frames], axis=0).tolist())
        first, *rest = (f if f.size == size else _on_white(f, *size) for f in self._frames)
        durations = [milliseconds] * len(rest) + [_LAST_FRAME_MS]
        buffer = io.BytesIO()
        first.save(
            buffer,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=durations,
            loop=0,
            optimize=False,
        )
        return buffer.getvalue()


def _on_white(picture: Image.Image, width: int, height: int, above: int = 0) -> Image.Image:
    sheet = Image.new("RGB", (width, height + above), "white")
    sheet.paste(picture, (0, above))
    return sheet
