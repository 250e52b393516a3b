from pathlib import PurePosixPath

import pytest

from training.data.labels import parse_label
from training.data.layouts import read_layout


@pytest.mark.parametrize(
    ("contents_by_path", "expected"),
    [
        ({"Women/20-29/a.jpg": ""}, (25, "female", "")),
        ({"x/31_0_2_20170116.jpg.chip.jpg": ""}, (31, "male", "")),
        ({"images/012A07b.JPG": ""}, (7, None, "012")),
        ({"44_First_Last_0003.jpg": ""}, (44, None, "First_Last")),
        ({"train.csv": "file,age,gender,race\na.jpg,3-9,Male,Black"}, (6.5, "male", "")),
        ({"list_attr_celeba.txt": "1\nBald Male Young\n1.jpg 1 -1  1"}, (None, "female", "")),
        ({"list_attr_celeba.csv": '"male";"image_id"\n1;1.jpg'}, (None, "male", "")),
    ],
    ids=["directories", "utkface", "fg_net", "cacd", "fairface", "celeba", "celeba_csv"],
)
def test_published_layouts_parse_to_age_sex_and_person(contents_by_path, expected):
    paths = [PurePosixPath(path) for path in contents_by_path]
    [row] = read_layout(paths, lambda path: contents_by_path[path].encode()).rows
    label = parse_label(row)
    assert (label.age, label.sex, label.person) == expected
