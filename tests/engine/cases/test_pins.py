import dataclasses
from pathlib import Path

import numpy as np
import pytest
import torch

import main
from engine.cases.archive import read_case, write_case
from engine.cases.pins import create_pin, decode_pin_images
from engine.cases.verification import verify_pin
from engine.images.encoding import encode_png
from engine.io.hashing import hash_bytes, hash_file
from engine.models.library import SHIPPED_MODELS, add_model
from engine.models.serialization import read_weights, write_weights
from engine.pipeline import AgingPipeline


def change_target_age(pin):
    return pin.copy_with(parameters=dataclasses.replace(pin.parameters, to_age=85))


def edit_stored_images(pin, files, edit_original=np.copy, edit_result=np.copy):
    """Return the pin and its files, with edited images and digests that match them."""
    original, result = decode_pin_images(pin, files)
    contents = encode_png(edit_original(original)), encode_png(edit_result(result))
    original_digest, result_digest = digests = [hash_bytes(content) for content in contents]
    edited_pin = pin.copy_with(original_digest=original_digest, result_digest=result_digest)
    return edited_pin, files | dict(zip(digests, contents, strict=True))


def add_mole(image):
    edited = image.copy()
    row, column = image.shape[0] // 2, image.shape[1] * 2 // 5
    edited[row : row + 6, column : column + 6] //= 2
    return edited


@pytest.fixture
def imported_model_path(tmp_path, monkeypatch):
    """An imported model whose tensors differ from those of every shipped one."""
    monkeypatch.setenv("LIKENESS_HOME", str(tmp_path))
    header, tensors = read_weights(SHIPPED_MODELS["cain"])
    tensors["finish.bias"] = tensors["finish.bias"] + 0.1
    write_weights(tmp_path / "trained.safetensors", header, tensors)
    return Path(add_model(tmp_path / "trained.safetensors", "Trained"))


@pytest.fixture
def imported_model_pin(pipeline, subject, pinned_case, imported_model_path):
    case, files = pinned_case
    parameters = dataclasses.replace(case.pins[0].parameters, model=str(imported_model_path))
    pin, pin_files = create_pin(pipeline, case.photos[0], subject, parameters, [])
    return pin, files | pin_files


def test_verification_distinguishes_four_outcomes(pipeline, pinned_case):
    case, files = pinned_case
    pin = case.pins[0]
    rounded_pin, rounded_files = edit_stored_images(pin, files, edit_result=lambda image: image | 1)
    unknown_model_pin = pin.copy_with(model_digests=("0" * 64,))
    assert verify_pin(pipeline, pin, files).outcome == "identical"
    assert verify_pin(pipeline, rounded_pin, rounded_files).outcome == "within tolerance"
    assert verify_pin(pipeline, change_target_age(pin), files).outcome == "different"
    assert verify_pin(pipeline, unknown_model_pin, files).outcome == "not repeatable"


def test_verify_command_exits_with_1_if_any_pin_differs(pinned_case, run_cli, tmp_path):
    case, files = pinned_case
    pin = case.pins[0]
    for pins, expected_status in (((pin,), 0), ((pin, change_target_age(pin)), 1)):
        write_case(tmp_path / "a.likeness", case.copy_with(pins=pins), files)
        assert run_cli("verify", tmp_path / "a.likeness")[0] == expected_status


def test_pin_verifies_in_float32(pipeline, pinned_case):
    case, files = pinned_case
    float32_pipeline = AgingPipeline(pipeline.device.with_dtype(torch.float32))
    assert verify_pin(float32_pipeline, case.pins[0], files).succeeded


def test_pin_stays_repeatable_after_card_edit(pipeline, imported_model_pin, imported_model_path):
    header, tensors = read_weights(imported_model_path)
    header.card = "An edited card."
    write_weights(imported_model_path.with_stem("Edited"), header, tensors)
    imported_model_path.unlink()
    assert verify_pin(pipeline, *imported_model_pin).outcome == "identical"


def test_format_1_file_digest_of_imported_model_verifies(
    pipeline, imported_model_pin, imported_model_path
):
    pin, files = imported_model_pin
    format_1_pin = pin.copy_with(model_digests=(hash_file(imported_model_path),))
    assert verify_pin(pipeline, format_1_pin, files).outcome == "identical"


def test_rounding_difference_names_the_environment(pipeline, pinned_case):
    case, files = pinned_case
    pin, files = edit_stored_images(case.pins[0], files, edit_result=lambda image: image | 1)
    instruction_set = torch.backends.cpu.get_cpu_capability()
    assert torch.__version__ in pin.environment
    pin = pin.copy_with(environment=pin.environment.replace(f"set {instruction_set}", "set Other"))
    explanation = verify_pin(pipeline, pin, files).explanation
    assert f"set Other, and repeated with instruction set {instruction_set}." in explanation


@pytest.mark.parametrize("edit_name", ["edit_original", "edit_result"])
def test_small_retouch_of_either_image_is_different(pipeline, pinned_case, edit_name):
    case, files = pinned_case
    pin, files = edit_stored_images(case.pins[0], files, **{edit_name: add_mole})
    assert verify_pin(pipeline, pin, files).outcome == "different"


@pytest.mark.parametrize(
    ("name", "is_format_1", "expected_outcome"),
    [
        ("a.TIF", True, "not repeatable"),
        ("a.jpg", True, "different"),
        ("a.tif", False, "different"),
    ],
)
def test_decoder_correction_explains_only_format_1_pin_of_corrected_file_type(
    pipeline, pinned_case, name, is_format_1, expected_outcome
):
    case, files = pinned_case
    pin, files = edit_stored_images(case.pins[0], files, np.invert, np.invert)
    pin = pin.copy_with(
        photo=pin.photo.copy_with(name=name), environment="" if is_format_1 else pin.environment
    )
    result = verify_pin(pipeline, pin, files)
    assert result.outcome == expected_outcome
    assert ("corrected the levels" in result.explanation) == (expected_outcome != "different")


def test_format_1_pin_with_neighbor_verifies_with_its_blur_unless_altered(pipeline):
    case, files = read_case(Path(__file__).parents[2] / "fixtures/format_1/case.likeness")
    result = verify_pin(pipeline, case.pins[0], files)
    assert result.succeeded
    assert "blur of Likeness 0.1.0" in result.explanation
    altered_pin, altered_files = edit_stored_images(case.pins[0], files, edit_result=add_mole)
    assert verify_pin(pipeline, altered_pin, altered_files).outcome == "different"


def test_pin_that_exhausts_memory_fails_alone(pinned_case, tmp_path, monkeypatch, capsys):
    case, files = pinned_case
    pin = case.pins[0]
    write_case(tmp_path / "a.likeness", case.copy_with(pins=(change_target_age(pin), pin)), files)
    render_image = AgingPipeline.render_image

    def render_or_fail(pipeline, subject, parameters, canvas):
        if parameters.to_age != pin.parameters.to_age:
            torch.empty(2**60, dtype=torch.uint8)
        return render_image(pipeline, subject, parameters, canvas)

    monkeypatch.setattr(AgingPipeline, "render_image", render_or_fail)
    assert main.main(["verify", str(tmp_path / "a.likeness"), "--device", "cpu"]) == 1
    first_line, second_line, *_ = capsys.readouterr().out.splitlines()
    assert "not enough memory for a.jpg" in first_line
    assert "identical" in second_line
