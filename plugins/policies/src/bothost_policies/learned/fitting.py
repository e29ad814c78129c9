"""Fit a softmax regression from features to the actions that stories take."""

import numpy as np

STEPS = 120
L2_PENALTY = 0.01
NEGLIGIBLE = 0.02

Row = tuple[dict[str, float], int, float]
"""Features, the number of the right label, and a weight."""


def fit(rows: list[Row], label_count: int) -> dict[str, dict[int, float]]:
    """Each feature's weights, by label."""
    columns: dict[str, int] = {}
    for found, _, _ in rows:
        for feature in found:
            columns.setdefault(feature, len(columns))
    inputs = np.zeros((len(rows), len(columns)), np.float32)
    for row, (found, _, _) in enumerate(rows):
        inputs[row, [columns[feature] for feature in found]] = list(found.values())
    targets = np.eye(label_count, dtype=np.float32)[[label for _, label, _ in rows]]
    row_weights = np.array([[weight] for _, _, weight in rows], np.float32)

    # Nesterov's method, with a step for each feature that suits how often it occurs.
    steps = 2 / ((inputs * inputs.sum(axis=1, keepdims=True)).T @ row_weights + L2_PENALTY)
    weights = ahead = np.zeros((len(columns), label_count), np.float32)
    for step in range(STEPS):
        scores = inputs @ ahead
        exps = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors = (exps / exps.sum(axis=1, keepdims=True) - targets) * row_weights
        moved = ahead - steps * (inputs.T @ errors + L2_PENALTY * ahead)
        weights, ahead = moved, moved + step / (step + 3) * (moved - weights)

    # Only the differences between a feature's weights count, and most labels get the same.
    rounded = (weights - np.median(weights, axis=1, keepdims=True)).astype(float).round(3)
    names = list(columns)
    kept: dict[str, dict[int, float]] = {}
    for column, label in np.argwhere(abs(rounded) > NEGLIGIBLE).tolist():
        kept.setdefault(names[column], {})[label] = rounded.item(column, label)
    return kept
