"""Random walker segmentation: the diffusion of marker values, which the image's edges impede."""

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray

_LAB_WEIGHTS = np.array([0.6, 1.5, 1.5], np.float32)  # Shading varies within a head; hue does not.
_EDGE_SCALE = 3.0  # The color difference that divides an edge's weight by e.
_MIN_EDGE_WEIGHT = 1e-4
_PRIOR_WEIGHT = 1e-6
_ITERATION_COUNT = 250


def diffuse_markers(
    image: ImageArray, markers: FloatArray, prior: FloatArray, conductance: FloatArray
) -> FloatArray:
    """Return values in about [-1, 1] that interpolate `markers`, solved at half resolution.

    The maps have the even height and width of `image`. `markers` is -1, 1, or 0 where unknown.
    `prior` decides only regions that no marker reaches. `conductance` scales the edge weights.
    """
    markers, prior, conductance = (maps[::2, ::2] for maps in (markers, prior, conductance))
    thumbnail = cv2.resize(
        cv2.medianBlur(image, 3), markers.shape[::-1], interpolation=cv2.INTER_AREA
    )
    colors = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2LAB) * _LAB_WEIGHTS
    row_weights = _compute_edge_weights(colors[1:] - colors[:-1]) * conductance[1:]
    column_weights = _compute_edge_weights(colors[:, 1:] - colors[:, :-1]) * conductance[:, 1:]
    data_weights = np.where(markers != 0, np.float32(1), np.float32(_PRIOR_WEIGHT))
    targets = np.where(markers != 0, markers, prior)
    values = _solve_poisson(row_weights, column_weights, data_weights, targets)
    return np.asarray(cv2.resize(values, image.shape[1::-1]), np.float32)


def _compute_edge_weights(color_differences: FloatArray) -> FloatArray:
    distances = np.linalg.norm(color_differences, axis=2)
    return np.asarray(np.exp(-distances / _EDGE_SCALE) + _MIN_EDGE_WEIGHT, np.float32)


def _solve_poisson(
    row_weights: FloatArray,
    column_weights: FloatArray,
    data_weights: FloatArray,
    targets: FloatArray,
) -> FloatArray:
    """Return the values with the least squared differences from `targets` and adjacent pixels.

    The method is conjugate gradients with a Jacobi preconditioner.
    """

    def apply_matrix(values: FloatArray) -> FloatArray:
        product = data_weights * values
        row_flux = row_weights * (values[1:] - values[:-1])
        product[1:] += row_flux
        product[:-1] -= row_flux
        column_flux = column_weights * (values[:, 1:] - values[:, :-1])
        product[:, 1:] += column_flux
        product[:, :-1] -= column_flux
        return product

    diagonal = data_weights.copy()
    diagonal[1:] += row_weights
    diagonal[:-1] += row_weights
    diagonal[:, 1:] += column_weights
    diagonal[:, :-1] += column_weights
    residual = data_weights * targets
    solution = np.zeros_like(residual)
    direction = residual / diagonal
    error = float((residual * direction).sum())
    for _ in range(_ITERATION_COUNT):
        if error < 1e-12:
            break
        product = apply_matrix(direction)
        step = error / float((direction * product).sum())
        solution += step * direction
        residual -= step * product
        preconditioned = residual / diagonal
        previous_error, error = error, float((residual * preconditioned).sum())
        direction = preconditioned + error / previous_error * direction
    return solution
