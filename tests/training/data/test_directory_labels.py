import pytest

from training.data.directory_labels import DirectoryLabels


def read_cells(names, column="age", rules="default", root_name="faces"):
    directories = [tuple(name.split("/")) for name in names.split(",")]
    labels = DirectoryLabels(directories, root_name, rules)
    return [labels.get_cells(directory).get(column) for directory in directories]


@pytest.mark.parametrize(
    ("names", "expected_ages"),
    [
        ("female/20-29,male/70+", ["20-29", "70+"]),
        ("00-09,10-19,20_29/male", ["00-09", "10-19", "20_29"]),
        ("2019/20-29,2019/30-39", ["20-29", "30-39"]),
        ("0,1,2,3-9", ["0", "1", "2", "3-9"]),
        ("20-29/female/17,20-29/female/18", ["20-29", "20-29"]),
        ("female/20,male/50", ["20", "50"]),
        ("20/female,50/male", ["20", "50"]),
        ("age_7/001,25 years,Ages 20-29", ["7", "25", "20-29"]),
        ("by_age/1,by_age/007", ["1", "007"]),
    ],
)
def test_clear_ages_are_read(names, expected_ages):
    assert read_cells(names) == expected_ages


@pytest.mark.parametrize(
    "names",
    [
        "1998/11,1998/12",
        "1998/05/17/female",
        "female/1998/17",
        "1998/1-3,1998/4-6",
        "03-15,11-25",
        "97-98,98-99",
        "17,88",
        "0-49,50-99",
        "0-99,100-199",
        "1_1,1_2,2_1",
        "female/1,female/2,male/30",
        "female/07,male/30",
        "female/17,male/204",
        "female/11,male/12",
        "cross-age/17,images/18",
    ],
)
def test_dates_identifiers_and_shards_are_not_ages(names):
    assert not any(read_cells(names))


def test_dataset_named_ages_has_ages():
    assert read_cells("1,17", root_name="Ages") == ["1", "17"]


def test_numbered_ages_rule_reads_padded_numbers_but_prefers_clear_ages():
    ages = read_cells("a/007,a/17,a/1998,b/20-29/3", rules="numbered_ages")
    assert ages == ["007", "17", None, "20-29"]


def test_legacy_rule_reads_innermost_unpadded_number():
    ages = read_cells("1998/11,20-29/3,007,age_7,03-15", rules="legacy")
    assert ages == ["11", "3", None, None, "03-15"]


def test_initials_are_sexes_only_outside_alphabetical_index():
    assert read_cells("F,M", "sex") == ["female", "male"]
    assert not any(read_cells("e,f,m", "sex"))
