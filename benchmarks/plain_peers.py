"""What OpenCV's own parts make of two photos. Their thresholds are the best of a few on the real pairs."""

import cv2
import numpy as np


def sequential_ransac(matches, tolerance=2.0, min_matches=25):
    """Fit a fundamental matrix, take its inliers away, and repeat."""
    labels = np.zeros(len(matches), int)
    while len(free := np.flatnonzero(labels == 0)) >= min_matches:
        first, second = matches[free, :2], matches[free, 2:]
        inliers = cv2.findFundamentalMat(first, second, cv2.USAC_MAGSAC, tolerance, 0.999, 10_000)[1]
        if inliers is None or inliers.sum() < min_matches:
            break
        labels[free[inliers.ravel() > 0]] = labels.max() + 1
    return labels


def differencing(before, after, threshold=30):
    """Each large patch that differs once ORB has aligned the photos. It is the mask in both."""
    (ours, first), (theirs, second) = (
        cv2.ORB.create(1500).detectAndCompute(rgb, None) for rgb in (before, after)
    )
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(first, second)
    ends = np.array([(ours[m.queryIdx].pt, theirs[m.trainIdx].pt) for m in matches])
    homographies = [np.eye(3), cv2.findHomography(ends[:, 1], ends[:, 0], cv2.RANSAC, 3.0)[0]]
    size, after = before.shape[1::-1], cv2.convertScaleAbs(after, alpha=before.mean() / after.mean())
    warps = [cv2.warpPerspective(after, H, size, borderMode=cv2.BORDER_REPLICATE) for H in homographies]
    gaps = [cv2.blur(cv2.absdiff(before, warped), (5, 5)).max(axis=2) for warped in warps]
    best = int(np.argmin([gap.mean() for gap in gaps]))
    changed = cv2.morphologyEx((gaps[best] > threshold).view(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 9)))
    count, parts, stats, _ = cv2.connectedComponentsWithStats(
        cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((5, 5)))
    )
    masks = [(parts == n).view(np.uint8) for n in range(1, count) if stats[n, cv2.CC_STAT_AREA] > 400]
    return [(m > 0, cv2.warpPerspective(m, np.linalg.inv(homographies[best]), size) > 0) for m in masks]
