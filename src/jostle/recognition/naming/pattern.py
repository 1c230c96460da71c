"""The colours and texture of a view, as histograms that neither a turn nor a colour cast changes."""

import cv2
import numpy as np

from jostle.recognition.naming.histograms import Axis, joint_histogram, signed_axis
from jostle.recognition.naming.thumbnail import Thumbnail
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import kernel

_SCALES = np.array([0.9, 1.4, 2.5, 4.8], np.float32)
"""In [px]: each level's blur with the picture's own. It makes derivatives comparable between levels."""

_NOISE = 0.005
"""The local contrast, in logarithms, below which nothing but noise varies."""


def describe_pattern(thumbnail: Thumbnail) -> tuple[Array, Array]:
    """Histograms end to end, of unit length; and how far lightness and hue spread over the view."""
    rows, columns = thumbnail.samples()
    colours, (contrast, spot, ridge) = _local_measures(thumbnail.levels, rows, columns, _SCALES)
    contrasts = [Axis(row, 7) for row in 1.2 * np.log(contrast + _NOISE) + 5.8]
    spots, ridges = [Axis(row, 5) for row in 2.2 * spot + 2], [Axis(row, 4) for row in 3 * ridge]
    inwards = cv2.distanceTransform(thumbnail.mask.view(np.uint8), cv2.DIST_L2, 3)[rows, columns]
    weighted = [
        (1, _palette(colours[0])),
        (1, _marks(colours[1] - colours[2])),
        (3, _marks(colours[2] - colours[3])),
        (2, joint_histogram(contrasts[0], spots[0], ridges[0])),
        (1, joint_histogram(contrasts[1], spots[1], ridges[1])),
        (1, joint_histogram(contrasts[2], spots[2], ridges[2])),
        (2, joint_histogram(spots[0], spots[2], contrasts[1])),
        (1, joint_histogram(spots[1], spots[3], Axis(1.8 * np.log(inwards) - 1.6, 6))),
    ]
    total = sum(weight for weight, _ in weighted)
    pattern = np.concatenate([histogram * (weight / total) ** 0.5 for weight, histogram in weighted])
    lightness, redness, yellowness = colours[2].std(axis=1)
    return pattern, np.array([lightness, np.hypot(redness, yellowness)])


def _palette(colours: Array) -> Array:
    """Colours against the view's mean."""
    lightness, redness, yellowness = colours
    return joint_histogram(
        signed_axis(lightness, 0.2, 1.2, 6),
        signed_axis(redness, 0.06, 1.5, 9),
        signed_axis(yellowness, 0.1, 1.5, 9),
    )


def _marks(differences: Array) -> Array:
    """Colours against their surroundings, which shadows and hidden parts leave alone."""
    knees = 0.02, 0.01, 0.015
    return joint_histogram(
        *(signed_axis(row, knee, 1.1, 7) for row, knee in zip(differences, knees, strict=True))
    )


@kernel
def _local_measures(levels: Array, rows: Array, columns: Array, scales: Array) -> tuple[Array, Array]:
    """(levels, 3, samples) colours, and (3, levels, samples) of the lightness's form there.

    These are its contrast, and the shares of that in a spot (signed) and in a ridge; the rest is a slope.
    """
    colours = np.empty((len(levels), 3, len(rows)), np.float32)
    forms = np.empty((3, len(levels), len(rows)), np.float32)
    light, two = np.empty(levels.shape[1:3], np.float32), np.float32(2)
    for n in range(len(levels)):
        level, scale = levels[n], scales[n]
        for y in range(levels.shape[1]):
            for x in range(levels.shape[2]):
                light[y, x] = level[y, x, 0] / level[y, x, 3]
        for i in range(len(rows)):
            y, x = rows[i], columns[i]
            for channel in range(3):
                colours[n, channel, i] = level[y, x, channel] / level[y, x, 3]
            left, right, up, down = light[y, x - 1], light[y, x + 1], light[y - 1, x], light[y + 1, x]
            xy = (light[y - 1, x - 1] + light[y + 1, x + 1] - light[y - 1, x + 1] - light[y + 1, x - 1]) / two
            spot = (left + right + up + down - two * two * light[y, x]) * scale**2
            ridge = np.sqrt((left + right - up - down) ** 2 + xy**2) * scale**2
            contrast = np.sqrt(((right - left) ** 2 + (down - up) ** 2) * scale**2 + spot**2 + ridge**2)
            contrast += np.float32(1e-4)
            forms[0, n, i], forms[1, n, i], forms[2, n, i] = contrast, spot / contrast, ridge / contrast
    return colours, forms
