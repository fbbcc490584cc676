import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pig_weight_ros.camera.height_map import BLOCK, CELL_M, HeightMap
from pig_weight_ros.stages.search import Search

FRAME_NS = 33_000_000
ORIGIN = np.array([-1.6, -1.28])


def view(*boxes):
    """Each box is a row, a column, and its rows and columns."""
    layers = np.zeros((4, 128, 160), np.float32)
    for top, left, rows, columns in boxes:
        layers[0, top : top + rows, left : left + columns] = 0.5
    return HeightMap(layers, ORIGIN)


def test_an_empty_view_is_searched_once_a_second_though_its_walls_flicker():
    search = Search()
    walls = [view((20, 0, n % 2, 160), (90, 0, n % 3, 160)) for n in range(70)]
    searched = [n for n, wall in enumerate(walls) if search.narrow(wall, n * FRAME_NS, [])]
    assert searched == [0, 31, 62]


@given(st.integers(0, 118), st.integers(0, 130))
def test_a_piglet_is_searched_wherever_it_appears_and_keeps_its_place(top, left):
    search, whole = Search(), view((top, left, 10, 30))
    search.narrow(view(), 0, [])
    part = search.narrow(whole, FRAME_NS, [])
    assert part.layers.sum() == whole.layers.sum() and part.layers.size < whole.layers.size / 2
    corner = np.rint((part.origin_m - ORIGIN) / CELL_M)
    assert not (corner % BLOCK).any() and not (np.array(part.layers.shape[1:]) % BLOCK).any()
    assert (np.argwhere(part.layers[0])[0] + corner[::-1]).tolist() == [top, left]


def test_a_standing_pig_and_the_place_that_it_left_stay_in_the_search():
    search, standing = Search(), view((60, 10, 15, 50))
    keypoints = np.c_[np.linspace(-1.4, -0.4, 5), np.zeros(5), np.full(5, 0.6)]
    search.narrow(standing, 0, [])
    for number, known in enumerate(([keypoints], [keypoints + (2, 0, 0)], []), 1):
        assert (
            search.narrow(standing, number * FRAME_NS, known).layers.sum() == standing.layers.sum()
        )
