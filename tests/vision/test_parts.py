"""The small kernels against the libraries' slower forms, and against known motion."""

from itertools import chain
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scenes import grain
from scipy import ndimage
from skimage.measure import regionprops
from sklearn.tree import DecisionTreeClassifier

from napari_hlrf.vision import contours, forest, threads
from napari_hlrf.vision.features import histogram_features
from napari_hlrf.vision.flow import is_reliable, optical_flow
from napari_hlrf.vision.objects import find_objects, relabel, touching_pairs
from napari_hlrf.vision.regions import fill_from_regions, inner_distance, split_at_waists

QUICK = settings(max_examples=50, deadline=None, derandomize=True)
label_images = arrays(np.int32, (9, 12), elements=st.integers(0, 4))


def test_the_walk_ends_in_the_leaves_that_scikit_learn_gives(monkeypatch):
    grown = []
    fit = DecisionTreeClassifier.fit
    monkeypatch.setattr(
        DecisionTreeClassifier, "fit", lambda *a, **k: grown.append(fit(*a, **k)) or grown[-1]
    )
    samples = np.random.default_rng(0).integers(0, 256, (3000, 7), np.uint8)
    classes = samples[:, 0] // 90 + (samples[:, 3] > samples[:, 5])
    for thresholds in ("best", "random"):
        trees = forest.Forest.grow(
            samples, classes, trees=3, depth=7, bag=500, thresholds=thresholds
        )
        for ours, tree in zip(trees.leaves(samples.T).T, grown[-3:], strict=True):
            theirs = tree.apply(samples)
            assert len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs))


def test_histograms_count_each_patch():
    image = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    counts = histogram_features(image, np.array([12]), np.array([20]))[:, 0]
    patch = image[5:20, 13:28]
    wanted = [np.histogram(patch[..., c], 32, (0, 256))[0] for c in range(3)]
    np.testing.assert_array_equal(counts, np.concatenate(wanted))


def test_flow_finds_a_shift_and_doubts_what_is_covered():
    before = (128 + 40 * grain((120, 160), 0, 2)).clip(0, 255).astype(np.uint8)
    after = np.roll(before, (3, -5), (0, 1))
    after[70:110, 100:140] = before[:40, :40].T
    there, back = optical_flow(before, after), optical_flow(after, before)
    np.testing.assert_allclose(np.median(there, axis=(0, 1)), (-5, 3), atol=0.1)
    reliable = is_reliable(there, back)
    assert reliable[15:50, 15:80].mean() > 0.95
    assert reliable[75:100, 112:138].mean() < 0.3


def test_unreliable_flow_takes_that_of_its_region():
    image = np.zeros((20, 20, 1), np.uint8)
    image[:, 10:] = 200
    flow = np.where(image > 0, [4, 0], [0, -2]).astype(np.float32)
    known = np.ones((20, 20), bool)
    known[5:15, 3:17] = False
    np.testing.assert_allclose(fill_from_regions(flow * known[..., None], known, image), flow)


@QUICK
@given(label_images)
def test_objects_are_measured_as_scikit_image_does(labels):
    found, regions = find_objects(labels), regionprops(labels)
    assert found.ids.tolist() == [region.label for region in regions]
    for area, centre, box, region in zip(*found[1:4], regions, strict=True):
        assert (area, tuple(box)) == (region.area, region.bbox)
        np.testing.assert_allclose(centre, region.centroid)


@QUICK
@given(label_images)
def test_touching_pairs_share_a_side(labels):
    wanted = {
        (a, b)
        for a in range(1, 5)
        for b in range(a + 1, 5)
        if (ndimage.binary_dilation(labels == a) & (labels == b)).any()
    }
    assert set(map(tuple, touching_pairs(labels).tolist())) == wanted


def test_distances_are_near_the_exact_ones():
    mask = grain((60, 80), 1, 6) > 0
    exact = ndimage.distance_transform_edt(mask) + ndimage.distance_transform_edt(~mask)
    np.testing.assert_allclose(inner_distance(mask.astype(np.int32)), exact, rtol=0.085, atol=0.6)


def test_a_waist_splits_and_a_bulge_does_not():
    ys, xs = np.indices((40, 70))
    for apart, bodies in ((22, 2), (10, 1)):
        discs = (np.hypot(ys - 20, xs - 20) < 12) | (np.hypot(ys - 20, xs - 20 - apart) < 12)
        ground = discs.astype(np.int32)
        assert split_at_waists(ground, inner_distance(ground), 0.7).max() == bodies


def test_a_traced_outline_encloses_its_object():
    ys, xs = np.indices((60, 80))
    labels = (np.hypot(ys - 28, (xs - 40) / 1.5) < 15).astype(np.int32)
    outlines = contours.trace_outlines(labels, find_objects(labels))
    box, mask = contours.enclosed_mask(outlines[0], labels.shape)
    assert (mask != labels[box]).sum() < 0.05 * labels.sum()
    assert abs(contours.enclosed_areas(outlines)[0] / labels.sum() - 1) < 0.02


@QUICK
@given(label_images, st.integers(1, 40), st.booleans())
def test_relabelling_is_a_table_lookup(labels, stretch, read_only):
    labels = labels.repeat(stretch, axis=1)
    labels.flags.writeable = not read_only
    for table in ([0, 9, 0, 7, 0], [0, 0, 3, 3, 1]):
        old = np.flatnonzero(table)[::-1]
        assert np.array_equal(relabel(labels, old, np.take(table, old)), np.take(table, labels))


def test_a_label_image_is_measured_anew_once_it_has_changed_or_gone():
    labels = np.zeros((4, 4), np.uint32)
    for label in range(1, 9):
        labels[0, 0] = label
        copy = labels.copy()
        copy.flags.writeable = False
        assert find_objects(labels).ids == find_objects(copy).ids == [label]


@QUICK
@given(st.integers(0, 50), st.integers(1, 20), st.integers(1, 8))
def test_parts_cover_everything_once_in_order(count, least, cores):
    with patch.object(threads, "cores", lambda: cores):
        parts = threads.in_parts(lambda part: range(count)[part], count, least)
    assert list(chain(*parts)) == list(range(count))
    assert len(parts) <= cores
