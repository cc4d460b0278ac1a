"""Draws frozenlake.png from a run of configs/frozenlake8x8.yaml. Usage: frozenlake.py RUN_DIR"""

import sys
from pathlib import Path

from PIL import Image

import distql
from distql.report import gifs

drawn = distql.figures(sys.argv[1])
picture = Image.new("RGB", (1520, 560), "white")
for name, left, width in (("return", 0, 860), ("policy", 880, 640)):
    drawn[name].set_dpi(160)
    drawn[name].set_size_inches(width / 160, picture.height / 160)
    picture.paste(gifs.of_figure(drawn[name]), (left, 0))
picture.save(Path(__file__).with_suffix(".png"), optimize=True)
