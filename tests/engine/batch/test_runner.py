"""Output names, review decisions and results.csv across runs, with a stub renderer."""

import csv
import random
import shutil
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image

from engine.batch import row_processor, runner, subject_loader
from engine.batch.config import BatchConfig
from engine.batch.jobs import read_jobs
from engine.batch.journal import Journal
from engine.batch.row_ages import EnteredAges
from engine.devices import get_cpu_device
from engine.errors import UserError
from engine.faces.face import Face

HEADER = "photo,sex,from_age,to_age,output,name,birth_date,photo_date"
LANDMARKS = np.array([[10, 10], [20, 10], [15, 16], [11, 21], [19, 21]], float)
FACES = [Face(LANDMARKS), Face(LANDMARKS + np.array([30, 0]))]
PHOTO_LEVELS = {"a/photo.png": 1, "b/photo.png": 2, "c/PHOTO.png": 3, "nul.png": 4, "group.png": 5}


class StubRenderer:
    """A pipeline and a detector. An output's content is "LEVEL FACE_X FROM_AGE HEADLINE"."""

    device = get_cpu_device()

    def set_device(self, device):
        pass

    def detect_faces(self, pixels):
        return FACES if pixels[0, 0, 0] == PHOTO_LEVELS["group.png"] else FACES[:1]

    def validate_ages(self, parameters, ages):
        pass

    def run_on_subject(self, subject, operation):
        return []

    def render_image(self, subject, parameters, canvas):
        return f"{subject.photo[0, 0, 0]} {subject.face.landmarks[0, 0]:g} {parameters.from_age:g}"


@pytest.fixture
def batch(tmp_path, monkeypatch):
    for name, level in PHOTO_LEVELS.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (64, 32), level).save(tmp_path / name)
    monkeypatch.setattr(
        row_processor,
        "encode_result",
        lambda text, headline, *_, **__: f"{text} {headline}".encode(),
    )
    monkeypatch.setattr(subject_loader, "get_photo_warnings", lambda _: [])
    monkeypatch.setattr(subject_loader, "create_framed_canvas", lambda *_, **__: None)
    monkeypatch.setattr("os.fsync", lambda _: None)
    directory = tmp_path / "out"

    def run_rows(*rows, list_name="jobs.csv", header=HEADER, **options):
        path = tmp_path / list_name
        path.write_text("\n".join([header, *rows]))
        config = BatchConfig(path, read_jobs(path), directory, **options)
        results = filter(None, runner.run_batch(config, StubRenderer(), StubRenderer()))
        return sorted(results, key=lambda result: result.row.line_number)

    def read_results():
        with (directory / "results.csv").open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    def read_outputs(pattern="*.png"):
        return {path.name: path.read_text() for path in directory.glob(pattern)}

    return SimpleNamespace(
        run_rows=run_rows, read_results=read_results, read_outputs=read_outputs, directory=directory
    )


def get_names(results):
    return [result.output_name for result in results]


def test_lists_that_share_a_directory_keep_and_list_both_results(batch):
    batch.run_rows("photo.png,F,40,65", "missing.png,F,40,65", list_name="a/jobs.csv")
    for overwrite in (False, True):
        batch.run_rows("photo.png,F,40,65", list_name="b/jobs.csv", overwrite=overwrite)
        assert batch.read_outputs("**/*.png") == {
            "photo-at-65.png": "1 10 40 AGE-PROGRESSED TO 65",
            "photo-at-65-b.png": "2 10 40 AGE-PROGRESSED TO 65",
        }
        assert [(row["list"], row["status"], row["output"]) for row in batch.read_results()] == [
            ("../b/jobs.csv", "done", "photo-at-65-b.png"),
            ("../a/jobs.csv", "done", "photo-at-65.png"),
            ("../a/jobs.csv", "failed", ""),
        ]


def test_requested_name_of_another_lists_result_needs_overwrite(batch):
    batch.run_rows("a/photo.png,F,40,65,x", list_name="first.csv")
    outputs = batch.read_outputs()
    results = batch.run_rows("b/photo.png,F,40,65,X", "b/photo.png,?,40,65,x")
    assert "the result for a/photo.png in ../first.csv" in results[0].message
    assert batch.read_outputs() == outputs
    batch.run_rows("b/photo.png,F,40,65,x", overwrite=True)
    assert [(row["photo"], row["output"]) for row in batch.read_results()] == [
        ("b/photo.png", "x.png")
    ]


def test_names_in_new_directory_do_not_depend_on_row_order(batch):
    rows = [f"{name},F,40,65" for name in ("a/photo.png", "b/photo.png", "c/PHOTO.png", "nul.png")]
    rows.append("a/photo.png,F,30,65")
    names = get_names(batch.run_rows(*rows, dry_run=True))
    assert names[1:4] == ["photo-at-65-b.png", "PHOTO-at-65-c.png", "_nul-at-65.png"]
    assert len(set(names)) == len(rows)
    assert get_names(batch.run_rows(*reversed(rows), dry_run=True)) == names[::-1]


@pytest.mark.parametrize("seed", [0, 1, 2, 136])
def test_editing_other_rows_never_changes_a_rows_output(batch, seed):
    generator = random.Random(seed)
    pool = [
        f"{photo},{sex},{from_age},65,{output}"
        for photo in ("a/photo.png", "b/photo.png", "c/PHOTO.png", "typo/photo.png")
        for sex in "FFF?"
        for from_age in (30, 40)
        for output in ("", "", "", "photo-at-65.png", "x.png")
    ]
    pool = sorted(set(pool), key=pool.index)
    rows, previous_outputs = [], {}
    for _ in range(10):
        rows = generator.sample(rows, len(rows) * 3 // 4)
        rows = list(dict.fromkeys(generator.sample(pool, 3) + rows))
        results = batch.run_rows(*rows)
        outputs = {}
        for row, result in zip(rows, results, strict=True):
            if result.succeeded:
                path = batch.directory / result.output_name
                photo, _, from_age, *_ = row.split(",")
                assert path.read_text().startswith(f"{PHOTO_LEVELS[photo]} 10 {from_age} ")
                outputs[row] = path.name, path.stat().st_mtime_ns
            if row in previous_outputs:
                assert outputs[row] == previous_outputs[row]
        previous_outputs = outputs


def test_mistyping_one_of_two_identical_rows_keeps_the_others_name(batch):
    batch.run_rows("a/photo.png,F,40,65", "a/photo.png,F,40,65")
    results = batch.run_rows("a/photo.png,F,4O,65", "a/photo.png,F,40,65")
    assert get_names(results) == ["", "photo-at-65-2.png"]


def test_corrected_row_keeps_its_name_and_moves_earlier_output_to_stale(batch):
    batch.run_rows("a/photo.png,F,4,65")
    [result] = batch.run_rows("a/photo.png,F,40,65")
    assert "stale/photo-at-65.png" in result.message
    assert batch.read_outputs() == {"photo-at-65.png": "1 10 40 AGE-PROGRESSED TO 65"}
    assert batch.read_outputs("stale/*") == {"photo-at-65.png": "1 10 4 AGE-PROGRESSED TO 65"}


def test_row_that_now_needs_review_moves_only_its_output_to_stale(batch):
    batch.run_rows("a/photo.png,F,6,50", "a/photo.png,F,6,60")
    results = batch.run_rows("a/photo.png,F,6,50,,,1956,1998", "a/photo.png,F,41,60")
    assert get_names(results) == ["", "photo-at-60.png"]
    assert list(batch.read_outputs()) == ["photo-at-60.png"]


def test_copied_list_with_other_photo_paths_resumes(batch, tmp_path):
    names = get_names(batch.run_rows("a/photo.png,F,40,65", "b/photo.png,F,40,65"))
    shutil.move(tmp_path / "a", tmp_path / "moved")
    results = batch.run_rows("moved/photo.png,f,40.0,65", "b/photo.png,F,40,65", list_name="2.csv")
    assert get_names(results) == names
    assert [row["output"] for row in batch.read_results()] == names


def test_chosen_face_follows_its_row_and_never_passes_to_a_twin(batch):
    first_row, second_row = "group.png,F,6,21,,Ann", "group.png,F,6,21,,Beth"
    review = batch.run_rows(first_row, second_row)[0].review
    Journal(batch.directory).record_chosen_face(review.row_id, FACES[1], review.page)
    for rows, expected_statuses in (
        ([second_row, first_row], ["review", "done"]),
        ([second_row, first_row.replace("F", "?")], ["review", "failed"]),
        ([second_row, "group.png,female,6,21,,Anne"], ["review", "done"]),
        (["group.png,F,6,22,,Anne", second_row], ["done", "review"]),
    ):
        assert [result.status for result in batch.run_rows(*rows)] == expected_statuses
    assert [text[:4] for text in batch.read_outputs("**/*.png").values()] == ["5 40"] * 2


def test_confirmed_ages_hold_until_the_rows_ages_change(batch):
    row = "a/photo.png,F,6,50,,,1956-11-19,1998-10-30"
    [result] = batch.run_rows(row, dry_run=True)
    assert result.review.reason == "ages"
    Journal(batch.directory).record_confirmed_ages(
        result.review.row_id, result.review.job_key, EnteredAges(None, 50)
    )
    batch.run_rows("nul.png,F,40,65", row)
    assert batch.read_results()[1]["from_age"] == "41.9"
    assert batch.run_rows(row.replace(",50,", ",60,"))[0].status == "review"


def test_ages_from_inexact_dates_are_marked_approximate(batch):
    batch.run_rows("a/photo.png,F,,,,,about 2002,2008")
    [row] = batch.read_results()
    assert (row["from_age"], row["approximate"]) == ("6", "from_age and to_age")
    assert "birth date is not exact" in row["message"]
    assert batch.read_outputs()[row["output"]].endswith(f"TO ABOUT {row['to_age']}")


def test_attribute_columns_qualify_names_and_keep_the_keys_of_other_rows(batch):
    batch.run_rows("a/photo.png,M,40,65")
    header = "photo,sex,from_age,to_age,Gray hair,Hairline,Beard,Glasses"
    for cells in (
        ["auto,,,", "50%,,,", ",,stubble,TRUE", ",,,no", ",yes,,"],
        [",,,", "0.5,,,", ",,0.3,yes", ",,,0", ",yes,,"],
    ):
        results = batch.run_rows(*(f"a/photo.png,M,40,65,{text}" for text in cells), header=header)
        assert get_names(results) == [
            "photo-at-65.png",
            "photo-at-65-grey-0.5.png",
            "photo-at-65-beard-0.3-glasses-yes.png",
            "photo-at-65-glasses-no.png",
            "",
        ]
        assert len(batch.read_outputs("**/*.png")) == 4
    assert results[-1].message.startswith('hairline is "yes". Enter 0 (full hair) to 1 (bald)')
    row = batch.read_results()[2]
    assert (row["grey"], row["beard"], row["glasses"]) == ("auto", "0.3", "yes")


def test_two_columns_for_one_attribute_are_rejected(batch):
    with pytest.raises(UserError, match="2 columns for grey"):
        batch.run_rows("a/photo.png,M,40,65,0,1", header="photo,sex,from_age,to_age,grey,gray")


TEMPLATE_HEADER = "photo,sex,from_age,to_age,template,template_face,output"


def test_row_renders_again_only_if_its_template_content_changes(batch, tmp_path):
    rows = "a/photo.png,F,40,65,b/photo.png", "a/photo.png,F,40,65"
    results = batch.run_rows(*rows, header=TEMPLATE_HEADER, framing="photo")
    assert get_names(results) == ["photo-at-65-with-photo.png", "photo-at-65.png"]
    assert ["always gives a portrait" in result.message for result in results] == [True, False]
    assert batch.run_rows(*rows, header=TEMPLATE_HEADER, framing="photo") == results
    assert not batch.read_outputs("stale/*")
    Image.new("L", (64, 32), 99).save(tmp_path / "b/photo.png")
    batch.run_rows(*rows, header=TEMPLATE_HEADER, framing="photo")
    assert list(batch.read_outputs("stale/*")) == ["photo-at-65-with-photo.png"]


@pytest.mark.parametrize(
    ("cells", "expected_message"),
    [
        ("group.png", "The template group.png shows 2 faces"),
        ("group.png,3", "there is no face 3"),
        ("Poster A4", "If it has another meaning in this list, rename it"),
        (",2", "there is no template"),
        ("out/template.png,,template.png", "is the source photo"),
    ],
)
def test_invalid_template_fails_its_row_only(batch, tmp_path, cells, expected_message):
    batch.directory.mkdir()
    template_path = shutil.copy(tmp_path / "b/photo.png", batch.directory / "template.png")
    rows = f"a/photo.png,F,40,65,{cells}", "a/photo.png,F,40,70,group.png,2"
    results = batch.run_rows(*rows, header=TEMPLATE_HEADER, overwrite=True)
    assert [result.status for result in results] == ["failed", "done"]
    assert expected_message in results[0].message
    assert template_path.read_bytes() == (tmp_path / "b/photo.png").read_bytes()


def test_photo_is_searched_once_for_rows_that_are_not_adjacent(batch, monkeypatch):
    detect_faces = Mock(return_value=FACES[:1])
    monkeypatch.setattr(StubRenderer, "detect_faces", detect_faces)
    jobs = [(name, age) for age in (50, 60, 70) for name in "abc"]
    photos = dict(zip("abc", PHOTO_LEVELS, strict=False))
    batch.run_rows(*(f"{photos[name]},F,40,{age},{name}{age}.png" for name, age in jobs))
    assert detect_faces.call_count == 3
    assert [row["output"] for row in batch.read_results()] == [f"{n}{a}.png" for n, a in jobs]
    outputs = batch.read_outputs()
    for name, age in jobs:
        assert outputs[f"{name}{age}.png"].startswith(f"{PHOTO_LEVELS[photos[name]]} ")
        assert str(age) in outputs[f"{name}{age}.png"]
