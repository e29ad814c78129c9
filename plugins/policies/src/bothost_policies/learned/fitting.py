"""Fit one occasion's model: a softmax regression from clues to the actions that stories take."""

import numpy as np

STEPS = 120
SHRINKAGE = 0.01
NEGLIGIBLE = 0.02

Row = tuple[dict[str, float], int, float]
"""Clues, the number of the right label, and a weight."""


def fit(rows: list[Row], label_count: int) -> dict[str, dict[int, float]]:
    """Each clue's votes, by label."""
    columns: dict[str, int] = {}
    for found, _, _ in rows:
        for clue in found:
            columns.setdefault(clue, len(columns))
    inputs = np.zeros((len(rows), len(columns)), np.float32)
    for row, (found, _, _) in enumerate(rows):
        inputs[row, [columns[clue] for clue in found]] = list(found.values())
    targets = np.eye(label_count, dtype=np.float32)[[label for _, label, _ in rows]]
    weights = np.array([[weight] for _, _, weight in rows], np.float32)

    # Nesterov's method, with a step for each clue that suits how often it occurs.
    steps = 2 / ((inputs * inputs.sum(axis=1, keepdims=True)).T @ weights + SHRINKAGE)
    votes = ahead = np.zeros((len(columns), label_count), np.float32)
    for step in range(STEPS):
        scores = inputs @ ahead
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors = (odds / odds.sum(axis=1, keepdims=True) - targets) * weights
        moved = ahead - steps * (inputs.T @ errors + SHRINKAGE * ahead)
        votes, ahead = moved, moved + step / (step + 3) * (moved - votes)

    # Only the differences between a clue's votes count, and most labels get the same.
    rounded = (votes - np.median(votes, axis=1, keepdims=True)).astype(float).round(3)
    names = list(columns)
    kept: dict[str, dict[int, float]] = {}
    for column, label in np.argwhere(abs(rounded) > NEGLIGIBLE).tolist():
        kept.setdefault(names[column], {})[label] = rounded.item(column, label)
    return kept
