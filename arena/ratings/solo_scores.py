"""Mean scores of players who play alone, adjusted for how hard their deals were.

The deals that the same set of players played form a *block*, which is usually one tournament. A score is modelled as
the player's level, plus the deal's difficulty, plus the player's own noise. If deals differ more than the players'
results on one deal do, generalised least squares then compares two players mostly on the deals that they shared.
"""

import numpy as np

from arena.ratings.matrices import Flags, Floats, Integers
from arena.ratings.results import row_checksums
from arena.ratings.score_rows import MIN_DEALS_FOR_INTERVAL, ScoreEstimates, ScoreRows, mean_by

# A player's noise is at least this share of the deals' variance, so that the equations stay solvable.
_MIN_NOISE_VARIANCE_SHARE = 1e-9
_ARRAY_CELLS_PER_BATCH = 1 << 18


def estimate_solo(rows: ScoreRows, count: int) -> ScoreEstimates:
    """Estimate each player's mean score in a one-player game, adjusted for the difficulty of its deals.

    The players are numbered from 0 to `count` - 1.
    """
    player, scores, evidence = rows.players[:, 0].astype(np.intp), rows.scores[:, 0], rows.evidence
    deal = np.unique(rows.deals, return_inverse=True)[1]
    block_of_deal = _number_deals_by_player_set(player, deal)
    block, blocks = block_of_deal[deal], int(block_of_deal.max()) + 1
    cell, size = player * blocks + block, count * blocks
    played = np.bincount(cell, evidence, size).reshape(count, blocks)
    deals, cell_means = played.sum(axis=1), mean_by(cell, scores, evidence, size).reshape(count, blocks)
    shares = played / np.where(deals > 0, deals, 1)[:, None]
    unadjusted_means = (shares * cell_means).sum(axis=1)

    is_shared = np.bincount(deal)[deal] > 1
    shared_freedom = np.bincount(player, evidence * is_shared, count)
    shared_freedom -= np.bincount(np.unique(cell[is_shared]) // blocks, minlength=count)
    is_paired = (shared_freedom >= MIN_DEALS_FOR_INTERVAL - 1) & (blocks > 1)
    variances = mean_by(player, (scores - unadjusted_means[player]) ** 2, evidence, count)
    precision = _estimate_player_precisions(player, deal, scores - cell_means.ravel()[cell], variances, is_paired)

    # These are the normal equations for the blocks' mean difficulties, with the players' levels eliminated.
    information = np.diag(precision @ played + played.max(axis=0)) - (played.T * precision) @ shares
    response = shares @ np.linalg.inv(information)
    means = unadjusted_means - response @ (precision @ (played * (cell_means - unadjusted_means[:, None])))

    covariance, third = np.zeros((count, count)), np.zeros(count)
    order = np.lexsort((player, deal, block))
    for number, these in enumerate(np.split(order, np.cumsum(np.bincount(block))[:-1])):
        members = np.unique(player[these])
        pull = precision[members, None] * (shares[members] - (np.arange(blocks) == number))
        for part in np.array_split(
            these.reshape(-1, len(members)), 1 + len(these) // len(members) * count // _ARRAY_CELLS_PER_BATCH
        ):
            residuals = (scores[part] - means[members]) * np.sqrt(evidence[part])
            influence = residuals @ pull @ response.T  # The influence of each deal on each estimate.
            influence[:, members] += residuals / deals[members]
            covariance += influence.T @ influence
            third += (influence**3).sum(axis=0)
    freedom = np.where(is_paired, shared_freedom, deals - 1)
    scale = np.sqrt(1 + 1 / np.maximum(freedom, 1))
    means[deals == 0] = np.nan
    return ScoreEstimates(means, covariance * scale[:, None] * scale, third * scale**3, deals, freedom)


def _number_deals_by_player_set(player: Integers, deal: Integers) -> Integers:
    """Return a block number for each deal. Deals that the same set of players played get the same number."""
    sets = np.zeros(deal.max() + 1, np.uint64)
    np.add.at(sets, deal, row_checksums(np.stack([player + 1] * 4, axis=1)))
    return np.unique(sets, return_inverse=True)[1]


def _estimate_player_precisions(
    player: Integers, deal: Integers, residuals: Floats, variances: Floats, is_paired: Flags
) -> Floats:
    """Return each player's relative precision: the variance between deals, divided by the variance of its own noise.

    A player's noise is how far its score on a deal differs from what the other players' scores on that deal predict.
    """
    deal_variance = float(np.median(variances[variances > 0])) if variances.any() else 1.0
    precision = deal_variance / np.maximum(variances, deal_variance)
    for _ in range(4 * is_paired.any()):
        own = precision[player]
        others = np.bincount(deal, own)[deal] - own
        expected = (np.bincount(deal, own * residuals)[deal] - own * residuals) / np.where(others > 0, others, 1)
        noise = mean_by(player, (residuals - expected) ** 2, others**2, len(precision))
        precision = np.where(
            is_paired, deal_variance / np.maximum(noise, _MIN_NOISE_VARIANCE_SHARE * deal_variance), precision
        )
    return np.asarray(precision, float)
