"""The thumbnail grids by age: every tenth year, and every age group for each aging model."""

import math
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QCoreApplication

from engine.ages import AGE_GROUPS, MAX_AGE, get_group_center_ages
from engine.models.library import ModelInfo
from engine.render_parameters import RenderParameters
from gui.session.session import Session
from gui.widgets.tile_grid import TileGrid, TileGroup, TileSpec

_DECADE_AGES = range(5, MAX_AGE, 10)


def create_decade_grid(session: Session) -> TileGrid:
    def build_groups(base_parameters: RenderParameters) -> list[TileGroup]:
        model = session.model_catalog.get_model(base_parameters.model)
        specs = [
            _build_tile_spec(session, model, base_parameters, age, (age, age))
            for age in _DECADE_AGES
        ]
        return [("", specs)]

    return TileGrid(session, build_groups)


def create_age_grid(session: Session) -> TileGrid:
    def build_specs(model: ModelInfo, base_parameters: RenderParameters) -> list[TileSpec]:
        return [
            _build_tile_spec(session, model, base_parameters, age, age_range)
            for age_range, age in zip(AGE_GROUPS, get_group_center_ages(), strict=True)
        ]

    def build_groups(base_parameters: RenderParameters) -> list[TileGroup]:
        return [
            (model.title, build_specs(model, base_parameters))
            for model in session.model_catalog.get_aging_models(base_parameters.from_age)
        ]

    return TileGrid(session, build_groups)


def _build_tile_spec(
    session: Session,
    model: ModelInfo,
    base_parameters: RenderParameters,
    age: int,
    age_range: tuple[int, int],
) -> TileSpec:
    """Return the tile at `age`, which is selected while the result's age is in `age_range`."""
    min_age, max_age = age_range
    caption = str(age) if min_age == max_age else f"{min_age}\N{EN DASH}{max_age}"
    on_click = partial(session.set_controls, model=model.name, to_age=str(age))
    if not (model.supports_age(age) and model.supports_age(base_parameters.from_age)):
        template = QCoreApplication.translate(
            "age_grid", "This model covers only ages {:g} to {:g}"
        )
        reason = template.format(*model.header.age_range)
        return TileSpec(None, caption, on_click, empty_reason=reason)
    current = session.state.resolved.parameters
    is_selected = (
        current is not None
        and current.model == model.name
        and min_age <= math.floor(current.to_age) <= max_age
    )
    parameters = replace(base_parameters, model=model.name, to_age=age)
    return TileSpec(parameters, caption, on_click, is_selected)
