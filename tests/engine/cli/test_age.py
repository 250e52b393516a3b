import socket

import numpy as np
import pytest
from PIL import Image

import main
from engine.languages import translate_lines
from engine.paths import SAMPLE_PHOTO_PATH

AGE_OPTIONS = ("--from-age", 40, "--to-age", 70, "--sex", "female")
SAMPLE_HEIGHT_PX = 512
EXIF_MAKE_TAG = 0x010F
EXIF_GPS_IFD = 0x8825


def read_pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def test_output_is_byte_identical_across_processes(start_cli_process, tmp_path):
    paths = tmp_path / "a.png", tmp_path / "new directory" / "b.png"
    for path in paths:
        assert start_cli_process("age", SAMPLE_PHOTO_PATH, *AGE_OPTIONS, "--out", path).wait() == 0
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_same_age_gives_source_pixels_above_label_band(run_cli, portrait, tmp_path, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("socket.connect called"))
    options = "--to-age", 40, "--framing", "photo", "--out", tmp_path / "a.png"
    assert run_cli("age", SAMPLE_PHOTO_PATH, *AGE_OPTIONS, *options) == (0, "")
    image, label_band = np.split(read_pixels(tmp_path / "a.png"), [SAMPLE_HEIGHT_PX])
    assert np.array_equal(image, portrait)
    assert 0.02 < (label_band > 128).mean() < 0.3
    assert not label_band[:, [0, -1]].any()


@pytest.mark.parametrize("name", ["a.png", "a.JPG", "a.tif"])
def test_output_has_provenance_tags_and_no_source_metadata(run_cli, portrait, save_image, name):
    exif = Image.Exif()
    exif[EXIF_MAKE_TAG] = "SecretCam"
    exif.get_ifd(EXIF_GPS_IFD)[2] = (51.0, 30.0, 0.0)
    source_path = save_image(portrait, "secret.jpg", exif=exif)
    output_path = source_path.with_name(name)
    assert run_cli("age", source_path, *AGE_OPTIONS, "--out", output_path)[0] == 0
    content = output_path.read_bytes()
    assert b"compositeWithTrainedAlgorithmicMedia" in content
    assert b"AGE-PROGRESSED TO 70" in content
    assert b"secret" not in content.lower()
    with Image.open(output_path) as image:
        assert not image.getexif().get_ifd(EXIF_GPS_IFD)


def test_invalid_input_exits_with_2_and_writes_nothing(
    run_cli, portrait, two_face_photo, save_image, tmp_path
):
    text_path = tmp_path / "notes.jpg"
    text_path.write_text("not a photo")
    output_path = tmp_path / "out" / "a.png"
    for photo_path, options, message in (
        (save_image(portrait[300:, :200], "suit.png"), (), "No face was found in suit.png"),
        (save_image(two_face_photo, "two.png"), (), "two.png shows 2 faces"),
        (SAMPLE_PHOTO_PATH, ("--face", 2), "no face 2"),
        (text_path, (), "not a picture"),
        (SAMPLE_PHOTO_PATH, ("--to-age", 150), "target age is 150"),
        (SAMPLE_PHOTO_PATH, ("--from-age", -2), "age in the photo is -2"),
        (SAMPLE_PHOTO_PATH, ("--model", text_path), "not a Likeness model"),
        (SAMPLE_PHOTO_PATH, ("--style", 1), "needs a --presentation other than female"),
        (SAMPLE_PHOTO_PATH, ("--out", output_path.with_suffix(".doc")), "End the name in .png"),
        (SAMPLE_PHOTO_PATH, ("--out", text_path / "a.png"), "could not be written"),
    ):
        exit_status, stderr = run_cli(
            "age", photo_path, *AGE_OPTIONS, "--out", output_path, *options
        )
        assert exit_status == 2
        assert message in stderr
        assert not output_path.parent.exists()


def test_only_selected_face_changes(run_cli, two_face_photo, save_image, tmp_path):
    options = "--face", 2, "--framing", "photo", "--out", tmp_path / "a.png"
    assert run_cli("age", save_image(two_face_photo), *AGE_OPTIONS, *options)[0] == 0
    changed_mask = (read_pixels(tmp_path / "a.png")[:300] != two_face_photo).any(axis=2)
    assert changed_mask[:, 220:].sum() > 5000
    assert not changed_mask[:, :180].any()


def test_overwrite_replaces_output_but_never_source(run_cli, portrait, save_image):
    source_path = save_image(portrait)
    output_path = save_image(portrait[:9], "out.png")
    source_content = source_path.read_bytes()
    output_content = output_path.read_bytes()
    argv = "age", source_path, *AGE_OPTIONS
    assert "--overwrite" in run_cli(*argv, "--out", output_path)[1]
    assert "source photo" in run_cli(*argv, "--out", source_path, "--overwrite")[1]
    assert source_path.read_bytes() == source_content
    assert output_path.read_bytes() == output_content
    assert run_cli(*argv, "--out", output_path, "--overwrite")[0] == 0
    assert output_path.read_bytes() != output_content


def test_earlier_output_is_rejected_as_source_even_without_metadata(run_cli, save_image, tmp_path):
    output_path = tmp_path / "a.png"
    run_cli("age", SAMPLE_PHOTO_PATH, *AGE_OPTIONS, "--out", output_path)
    stripped_path = save_image(np.asarray(Image.open(output_path).reduce(2)), "shared.jpg")
    for source_path in (output_path, stripped_path):
        exit_status, stderr = run_cli("age", source_path, *AGE_OPTIONS, "--out", tmp_path / "b.png")
        assert exit_status == 2
        assert "made by Likeness" in stderr


def test_presentation_has_internal_mark_unless_public(run_cli, tmp_path):
    def render_sample(name, *options):
        argv = "age", SAMPLE_PHOTO_PATH, *AGE_OPTIONS, "--framing", "photo", *options
        assert run_cli(*argv, "--out", tmp_path / name)[0] == 0
        return read_pixels(tmp_path / name)

    plain = render_sample("a.png")
    is_internal = render_sample("b.png", "--presentation", "male")
    public = render_sample(
        "c.png", "--presentation", "male", "--public", "--style", 3, SAMPLE_PHOTO_PATH
    )
    assert len(plain) == len(public) < len(is_internal)
    assert not np.array_equal(public[:SAMPLE_HEIGHT_PX], is_internal[:SAMPLE_HEIGHT_PX])
    assert np.array_equal(render_sample("d.png", "--presentation", "female"), plain)


def test_inexact_dates_give_approximate_ages(run_cli, tmp_path):
    output_path = tmp_path / "a.png"
    options = "--birth-date", 2002, "--photo-date", 2008, "--sex", "female", "--out", output_path
    assert run_cli("age", SAMPLE_PHOTO_PATH, *options) == (0, "")
    assert b"TO ABOUT" in output_path.read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--to-age", 30), "age in the photo is missing"),
        (("--from-age", 30), "target age is missing"),
        (("--from-age", 30, "--birth-date", 2002, "--photo-date", 2008), "about 6, not 30"),
    ],
)
def test_missing_or_contradictory_ages_are_refused(run_cli, tmp_path, options, message):
    output_options = "--sex", "female", "--out", tmp_path / "a.png"
    exit_status, error_text = run_cli("age", SAMPLE_PHOTO_PATH, *options, *output_options)
    assert exit_status == 2
    assert message in error_text


def test_default_page_is_the_one_with_a_face(run_cli, portrait, save_image, tmp_path):
    cover = np.full((40, 40, 3), 255, np.uint8)
    path = save_image(cover, "scan.tif", save_all=True, append_images=[Image.fromarray(portrait)])
    argv = "age", path, *AGE_OPTIONS, "--out", tmp_path / "a.png"
    assert "No face" in run_cli(*argv, "--page", 1)[1]
    assert run_cli(*argv) == (0, "")


def test_attribute_options_change_the_image_and_are_printed(tmp_path, capsys):
    arguments = ["age", str(SAMPLE_PHOTO_PATH), *map(str, AGE_OPTIONS), "--out"]
    assert main.main([*arguments, str(tmp_path / "a.png"), "--grey", "auto"]) == 0
    assert "Glasses: no (automatic)" in capsys.readouterr().out
    assert main.main([*arguments, str(tmp_path / "b.png"), "--glasses", "--gray", "25%"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert {"Grey: 0.25 (some grey)", "Glasses: yes"} <= set(lines)
    assert not np.array_equal(read_pixels(tmp_path / "a.png"), read_pixels(tmp_path / "b.png"))


def test_invalid_attribute_option_is_named(run_cli, tmp_path):
    options = "--beard", 2, "--out", tmp_path / "a.png"
    exit_status, error = run_cli("age", SAMPLE_PHOTO_PATH, *AGE_OPTIONS, *options)
    assert exit_status == 2
    assert 'beard is "2"' in error


def test_template_gives_the_same_portrait_as_a_job_list(
    run_cli, two_face_photo, save_image, tmp_path, capsys
):
    template_path = save_image(two_face_photo, "two.png")
    template_content = template_path.read_bytes()
    argv = "age", SAMPLE_PHOTO_PATH, *AGE_OPTIONS, "--template", template_path, "--framing", "photo"
    output_path = tmp_path / "a.png"
    assert "--template-face" in run_cli(*argv, "--out", output_path)[1]
    argv += "--template-face", 2, "--mirror-template", "--backdrop", "blue", "--language", "es"
    assert "is the source photo" in run_cli(*argv, "--out", template_path, "--overwrite")[1]
    assert template_path.read_bytes() == template_content
    assert main.main([*map(str, argv), "--out", str(output_path)]) == 0
    assert "always gives a portrait" in capsys.readouterr().out

    (tmp_path / "jobs.csv").write_text(
        "Photo,Sex,From age,To age,Template,Template face,Mirror template,Backdrop,Output\n"
        f"{SAMPLE_PHOTO_PATH},F,40,70,two.png,2,TRUE,Blue,a"
    )
    options = "--out", tmp_path / "batch", "--language", "es"
    assert run_cli("batch", tmp_path / "jobs.csv", *options) == (0, "")
    assert translate_lines("disclaimer", ("es",)).encode() in output_path.read_bytes()
    assert (tmp_path / "batch/a.png").read_bytes() == output_path.read_bytes()
