import pytest

from engine.errors import UserError
from engine.models.aem import paper as aem_paper
from engine.models.cain import paper as cain_paper
from training.config import RECIPE_CONFIGS, RunConfig, get_recipe_config_class
from training.recipes.registry import get_recipe_class


@pytest.fixture
def cain_config():
    return get_recipe_config_class("cain", "tuned").create_default()


@pytest.mark.parametrize(("family", "preset"), RECIPE_CONFIGS)
def test_default_config_round_trips_and_has_a_recipe(family, preset):
    config = RunConfig(family=family, preset=preset, dataset_paths=[])
    assert RunConfig.model_validate_json(config.model_dump_json()) == config
    assert get_recipe_class(config.architecture)
    fields = type(config.hyperparameters).model_fields.values()
    assert all(field.alias and field.description for field in fields)


@pytest.mark.parametrize(
    ("name", "value", "field_name", "expected"),
    [
        ("batch", 8.0, "batch_size", 8),
        ("batch_size", 4, "batch_size", 4),
        ("rate", 0, "learning_rate", 0),
        ("lopsided", 2.5, "asymmetry_weight", 2.5),
        ("warm_up_steps", 2.5, "warmup_steps", 3),
        ("wear", 1.5, "degradation_probability", 1),
    ],
)
def test_override_sets_field_by_stored_or_field_name(
    cain_config, name, value, field_name, expected
):
    assert getattr(cain_config.copy_with_overrides({name: value}), field_name) == expected


@pytest.mark.parametrize(
    ("name", "value"), [("batch", 0), ("batch", 2.5), ("average_steps", 0.5), ("cycle", 1)]
)
def test_invalid_override_error_names_option(cain_config, name, value):
    with pytest.raises(UserError, match=name):
        cain_config.copy_with_overrides({name: value})


@pytest.mark.parametrize(("family", "module"), [("cain", cain_paper), ("aem", aem_paper)])
def test_paper_default_age_range_spans_age_groups(family, module):
    min_age, max_age = get_recipe_config_class(family, "paper").default_age_range
    assert (min_age, int(max_age)) == (module.AGE_GROUPS[0][0], module.AGE_GROUPS[-1][1])
