from pathlib import Path

import pytest

from gui.wizard.request import FINE_TUNE, TrainingRequest


@pytest.mark.parametrize(
    ("family", "starting_point", "expects_groups"),
    [
        ("cain", FINE_TUNE, True),
        ("aem", "tuned", True),
        ("cain", "paper", False),
        ("aem", "paper", False),
        ("munit", FINE_TUNE, False),
    ],
)
def test_argv_has_groups_only_if_recipe_supports_them(family, starting_point, expects_groups):
    request = TrainingRequest(family, starting_point, group_starts=[0, 20])
    assert ("--groups" in request.build_argv()) == expects_groups


def test_timing_run_omits_start_from():
    request = TrainingRequest()
    assert request.build_argv()[-2:] == ["--start-from", "cain"]
    assert "--start-from" not in request.build_argv(is_timing_run=True)


def test_changing_family_drops_ablation_overrides_and_facenet_arguments():
    facenet_path = Path("facenet.pt")
    request = TrainingRequest(
        "aem", "paper", ablation="decoupler", facenet_path=facenet_path, overrides={"batch": 4}
    )
    expected_suffix = ["--without", "decoupler", "--facenet", facenet_path, "--set=batch=4"]
    assert request.build_argv()[-5:] == expected_suffix
    request.set_family("munit")
    assert request.build_argv() == ["train", "munit", "--device", "auto", "--preset", "paper"]
