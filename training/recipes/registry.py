"""The table of recipes by architecture."""

from collections.abc import Callable

from engine.errors import UserError
from training.recipes.aem import TunedAemRecipe
from training.recipes.aem_paper import PaperAemRecipe
from training.recipes.base import Recipe, TrainingContext
from training.recipes.cain import TunedCainRecipe
from training.recipes.cain_paper import PaperCainRecipe
from training.recipes.face_analyzer import FaceAnalyzerRecipe
from training.recipes.munit import TunedMunitRecipe
from training.recipes.munit_paper import PaperMunitRecipe

type RecipeClass = Callable[[TrainingContext], Recipe]

_RECIPE_CLASSES: dict[str, RecipeClass] = {
    "cain_layered": TunedCainRecipe,
    "cain_tuned": TunedCainRecipe,
    "cain_paper": PaperCainRecipe,
    "aem_tuned": TunedAemRecipe,
    "aem_paper": PaperAemRecipe,
    "munit_layered": TunedMunitRecipe,
    "munit_tuned": TunedMunitRecipe,
    "munit_paper": PaperMunitRecipe,
    "guide_tuned": FaceAnalyzerRecipe,
}


def get_recipe_class(architecture: str) -> RecipeClass:
    if architecture not in _RECIPE_CLASSES:
        raise UserError(
            f"This version cannot train architecture {architecture}; it supports "
            f"{', '.join(_RECIPE_CLASSES)}. Update Likeness."
        )
    return _RECIPE_CLASSES[architecture]
