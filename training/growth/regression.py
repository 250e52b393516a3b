"""A penalized linear regression on age that controls for pose, expression and stratum."""

import numpy as np

from engine.ages import KNOT_AGES, SEXES, encode_age
from engine.arrays import FloatArray
from engine.errors import UserError
from engine.faces.pose_covariates import compute_pose_covariates

# Equivalent to a sample count: a knot with fewer faces is dominated by its neighbors.
_SMOOTHNESS_WEIGHT = 12.0
_MIN_FACES_PER_SEX = 20


class AgeRegression:
    """A piecewise linear age curve per sex, plus ridge-penalized nuisance covariates."""

    def __init__(
        self,
        dense_landmarks: FloatArray,
        ages: FloatArray,
        sexes: np.ndarray,
        strata_ids: np.ndarray,
    ) -> None:
        self._sexes = sexes
        one_hot_strata = np.eye(strata_ids.max() + 1)[strata_ids]
        covariates = np.column_stack([compute_pose_covariates(dense_landmarks), one_hot_strata])
        age_codes = encode_age(ages)
        age_columns = [age_codes * (sexes == sex_index)[:, None] for sex_index in range(len(SEXES))]
        self._design_matrix = np.hstack([*age_columns, covariates - covariates.mean(axis=0)])
        # Penalize the first and second differences between adjacent knots.
        identity = np.eye(len(KNOT_AGES))
        differences = np.vstack([np.diff(identity, order, axis=0) for order in (1, 2)])
        roughness = np.kron(np.eye(len(SEXES)), differences.T @ differences)
        self._penalty_matrix = np.eye(self._design_matrix.shape[1])
        self._penalty_matrix[: len(roughness), : len(roughness)] = _SMOOTHNESS_WEIGHT * roughness

    def compute_sample_weights(self, sample_mask: np.ndarray) -> FloatArray:
        """Return the weights that map the values of the faces in `sample_mask` to fitted means.

        The shape is (2, knots, selected faces).
        """
        min_face_count = np.bincount(self._sexes[sample_mask], minlength=len(SEXES)).min()
        if min_face_count < _MIN_FACES_PER_SEX:
            raise UserError(
                f"Fitting the growth prior requires {_MIN_FACES_PER_SEX} whole-head photos of each "
                f"sex with landmarks in a shapes.npz, but one sex has {min_face_count}. "
                "See docs/training.md."
            )
        design = self._design_matrix[sample_mask]
        weights = np.linalg.solve(design.T @ design + self._penalty_matrix, design.T)
        return weights[: len(SEXES) * len(KNOT_AGES)].reshape(len(SEXES), len(KNOT_AGES), -1)
