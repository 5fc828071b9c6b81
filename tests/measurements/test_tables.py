import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from lab_files import Given, moving_disks
from skimage.measure import regionprops

from napari_hlrf.errors import InputError
from napari_hlrf.io import export, read_labels
from napari_hlrf.io.labelled import Finished
from napari_hlrf.measurements import (
    Zone,
    measure,
    read_zones,
    summarize,
    zone_image,
    zones_from_shapes,
)

PROPERTIES = {
    "area_um2": "area",
    "major_axis_um": "axis_major_length",
    "minor_axis_um": "axis_minor_length",
    "eccentricity": "eccentricity",
}
LEFT = Zone.of(name="left", polygon=[(-0.5, -0.5), (-0.5, 19.5), (19.5, 19.5), (19.5, -0.5)])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    arrays(np.uint32, (1, 9, 12), elements=st.sampled_from([0, 1, 1, 1, 4, 900])),
    st.sampled_from([(0.3, 0.3), (2.0, 0.5)]),
)
def test_the_table_has_scikit_images_region_properties(labels, size):
    images = np.random.default_rng(0).integers(0, 65536, (1, 2, 9, 12), np.uint16)
    table = measure(Given(labels, images, axes="TCYX", pixel_size=size, channel_names="a,b"))
    regions = regionprops(labels[0], np.moveaxis(images[0], 0, 2), spacing=size)
    for (_, row), region in zip(table.iterrows(), regions, strict=True):
        assert (row.id, row.y_um, row.x_um) == pytest.approx((region.label, *region.centroid))
        for column, name in PROPERTIES.items():
            assert row[column] == pytest.approx(region[name], abs=1e-6), name
        if size[0] == size[1]:
            assert row.perimeter_um == pytest.approx(region.perimeter)
        if region.eccentricity > 1e-3:
            assert np.sin(row.orientation_rad - region.orientation) == pytest.approx(0, abs=1e-6)
        for kind in ("mean", "min", "max"):
            assert [row[f"{kind}_a"], row[f"{kind}_b"]] == pytest.approx(
                region[f"intensity_{kind}"]
            )
        assert row.sum_b == images[0, 1][labels[0] == region.label].sum()


def test_nan_pixels_are_left_out():
    row = measure(Given([[[1, 1, 1, 2]]], np.array([[[1, np.nan, 4, np.nan]]]), channel_names="a"))
    np.testing.assert_array_equal(row[["mean_a", "min_a", "sum_a"]], [[2.5, 1, 5], [np.nan] * 3])


def walker():
    """It goes 10 px a frame to the right and back, and is hidden on frame 3."""
    labels = np.zeros((6, 20, 60), np.uint32)
    for t, x in {0: 4, 1: 14, 2: 24, 4: 24, 5: 14}.items():
        labels[t, 5:8, x : x + 3] = 2
    return Given(labels, lineage={2: 1}, categories={2: "fly"}, pixel_size=2, unit="mm", interval=4)


def test_time_speed_and_zone_of_each_row():
    table = measure(walker(), zones=[LEFT])
    assert table.time_s.tolist() == [0, 4, 8, 16, 20]
    np.testing.assert_array_equal(table.speed_mm_per_s, [np.nan, 5, 5, 0, 5])
    assert table.zone.tolist() == ["left", "left", "", "", "left"]
    assert {*table.mother, *table["class"]} == {1, "fly"}
    assert measure(walker(), frames=[1, 2], ids=[2]).x_mm.tolist() == [30, 50]
    assert measure(walker(), ids=[5]).empty


def test_the_summary_of_a_track():
    (row,) = summarize(walker(), [LEFT]).to_dict("records")
    assert row == {
        **{"id": 2, "name": "", "class": "fly", "mother": 1},
        **{"first_frame": 0, "last_frame": 5, "frames_seen": 5, "time_seen_s": 20},
        **{"distance_mm": 60, "displacement_mm": 20, "mean_speed_mm_per_s": 3, "mean_area_mm2": 36},
        **{"time_s_in_left": 12, "distance_mm_in_left": 40, "entries_into_left": 1},
    }


@pytest.mark.parametrize("name", ["a.tif", "a.zarr", "pngs"])
def test_f8_the_exported_masks_give_the_exported_table(tmp_path, name):
    frames, labels = moving_disks()
    work = Given(labels, frames, {2: 1}, {1: "Ada"}, {2: "cell"}, pixel_size=0.3, interval=2)
    again = Finished(work.video, read_labels(export(work, tmp_path / name), work.video))
    one, other = (pd.read_csv(export(w, tmp_path / f"{id(w)}.csv")) for w in (work, again))
    pd.testing.assert_frame_equal(one.drop(columns="source"), other.drop(columns="source"))
    np.testing.assert_allclose(one.iloc[:, 7:], measure(work).iloc[:, 7:], rtol=1e-9)


def test_zones_are_what_napari_draws_and_saves(tmp_path):
    from napari_builtins.io import napari_write_shapes

    box = np.array([(2.2, 3.2), (2.2, 30.2), (14.2, 30.2), (14.2, 3.2)])
    shapes, kinds = [box, box + 16, box[:2]], ["rectangle", "ellipse", "line"]
    zones = zones_from_shapes(shapes, kinds, ["arena", "", ""])
    assert [zone.name for zone in zones] == ["arena", "zone 2"]
    y, x = np.indices((40, 50))
    wanted = (abs(y - 8.2) < 6) & (abs(x - 16.7) < 13.5)
    wanted = wanted + 2 * (np.hypot((y - 24.2) / 6, (x - 32.7) / 13.5) < 1)
    np.testing.assert_array_equal(zone_image(zones, (40, 50)), wanted)
    napari_write_shapes(str(tmp_path / "shapes.csv"), shapes, {"shape_type": kinds})
    np.testing.assert_array_equal(zone_image(read_zones(tmp_path / "shapes.csv"), (40, 50)), wanted)
    with pytest.raises(InputError, match="Two zones"):
        zones_from_shapes([box, box], ["polygon"] * 2, ["a", "a"])
