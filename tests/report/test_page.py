import re
from urllib.parse import unquote

import numpy as np

from jostle import Camera, Detection, Frame
from jostle.report.drawing import annotate, colours_for
from jostle.report.page import Card, Page, Section
from jostle.report.tables import Table

MARKUP = '"><script>alert(1)</script> ../#?'
SQUARE = np.array([[100.0, 100], [300, 100], [300, 300], [100, 300]])


def test_names_stay_text_and_links_stay_in_the_folder(tmp_path):
    page = Page(tmp_path)
    card = Card(MARKUP, [page.add_picture(MARKUP + "茶", b"jpeg")], [MARKUP, Table([MARKUP], [[MARKUP]])])
    html = page.write(MARKUP, [Section(MARKUP, MARKUP, [card])], [MARKUP]).read_text("utf-8")
    assert "<script" not in html
    links = {unquote(link) for link in re.findall(r'(?:src|href)="([^"]*)"', html)}
    assert links == {path.name for path in tmp_path.glob("*.jpg")} != set()


def test_outline_is_drawn_where_it_is_in_a_reduced_picture():
    frame = Frame(np.zeros((600, 5120, 3), np.uint8))
    colours = colours_for(["tea"])
    picture = annotate(frame, [Detection("tea", 0.9, (100, 100, 300, 300), SQUARE)], colours)
    assert picture.shape == (300, 2560, 3)
    assert tuple(picture[150, 100]) == colours["tea"]
    assert not frame.rgb.any()


def test_odd_names_and_poses_can_be_drawn():
    frame = Frame(np.zeros((400, 400, 3), np.uint8), camera=Camera(400, 400, 500, 500, 200, 200))
    names = ["Чай شاي 茶 🍵", "a\nb\0", "x" * 5000]
    detections = [Detection(name, 1.0, (0, 0, 1, 1), SQUARE * 1e7, np.eye(4)) for name in names]
    assert annotate(frame, detections, colours_for([])).shape == frame.rgb.shape
