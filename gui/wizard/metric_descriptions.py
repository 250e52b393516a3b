"""Titles and descriptions of the `stats.jsonl` metrics, for users who are not specialists."""

from PySide6.QtCore import QCoreApplication

from training.config import RECIPE_CONFIGS


def get_metric_title(name: str) -> str:
    """Return the title of the metric `name`. A loss is named after its weight."""
    titles = {
        "critic": tr("Discriminator"),
        "validation_age_error": tr("Years off, on unseen faces"),
        "validation_likeness": tr("Likeness, on unseen faces"),
        "validation_sex_misses": tr("Wrong sex, on unseen faces"),
    }
    return titles.get(name) or tr("{} penalty").format(get_hyperparameter_title(name))


def get_hyperparameter_title(name: str) -> str:
    titles = (config_class.get_titles().get(name) for config_class in RECIPE_CONFIGS.values())
    return next(filter(None, titles), name.replace("_", " ").capitalize())


def get_metric_description(name: str) -> str:
    """Return the translated description of the metric `name`, or "" if it has none."""
    descriptions = {
        "adversarial": tr(
            "How easily the discriminator tells a result from a real photo. "
            "It should fluctuate, not keep rising."
        ),
        "texture": tr(
            "How unlike real skin the fine detail is. It should fluctuate, not keep rising."
        ),
        "critic": tr(
            "How badly the discriminator tells results from real photos. "
            "Near 0, the model has stopped learning from it."
        ),
        "age": tr("How far a result's estimated age is from the target age. Lower is better."),
        "sex": tr("How far a result's estimated sex is from the target sex. Lower is better."),
        "edit": tr("How much the model changes the skin. It rises at first, and then levels off."),
        "ridges": tr("Deep, broad streaks. It should stay small."),
        "lopsided": tr("Shading that differs between the two sides. It should stay small."),
        "tint": tr("Colour that shading cannot explain. It should stay small."),
        "tone": tr("Change of skin tone. It should stay small."),
        "features": tr("Change to the eyes and lips. It should stay small."),
        "background": tr("Change outside the head. It should stay small."),
        "hair": tr("Change to the hair, beyond greying. It should stay small."),
        "reshaping": tr("How far the features move beyond average growth. It should level off."),
        "onlooker": tr(
            "How easily a second discriminator (DINOv2) tells a result from a real photo. "
            "It should fluctuate, not keep rising."
        ),
        "onlooker_age": tr(
            "How far a result is from the target age, as estimated by DINOv2 instead of the "
            "face analyser. Lower is better."
        ),
        "cycle": tr("How far a face is from itself after ageing there and back. Lower is better."),
        "group": tr(
            "How unsure the discriminator is that a result is in the target age group. "
            "Lower is better."
        ),
        "reconstruction": tr("How badly an unedited face is redrawn. Lower is better."),
        "identity": tr("How far a result is from being the same person. Lower is better."),
        "confusion": tr("How much of the original age still shows before the target age is set."),
        "content": tr("How much of the face's own layout a change of sex loses. Lower is better."),
        "style": tr("How badly a result's style can be recovered from it. Lower is better."),
        "style_read": tr("How badly a real face's style is estimated. Lower is better."),
        "style_drawn": tr("How far a result is from the target style. Lower is better."),
        "validation_age_error": tr(
            "Years off the target age according to the face analyser, on faces kept out of "
            "training. Lower is better."
        ),
        "validation_likeness": tr(
            "Likeness to the photo, on faces kept out of training. 1 is unchanged."
        ),
        "validation_sex_misses": tr(
            "The fraction of results that the face analyser still classes as the original sex, "
            "on faces kept out of training. Lower is better."
        ),
    }
    return descriptions.get(name, "")


def tr(text: str) -> str:
    return QCoreApplication.translate("metric_descriptions", text)
