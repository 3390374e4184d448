"""Mean scores of players who play alone, adjusted for how hard their deals were.

The deals that the same set of players had form a block, which is usually a night. A score is taken to be the player's
level, plus the deal's difficulty, plus the player's own noise. Generalised least squares then compares two players
mostly on the deals that they shared, if deals differ more than the players' results on one deal do.
"""

import numpy as np

from arena.ratings.matrices import Flags, Floats, Integers
from arena.ratings.results import row_checksums
from arena.ratings.score_rows import FEWEST_DEALS, ScoreEstimates, ScoreRows, mean_by

_LEAST_NOISE = 1e-9  # As a share of the deals' variance. It keeps the equations solvable.
_CELLS_AT_ONCE = 1 << 18


def estimate_solo(rows: ScoreRows, count: int) -> ScoreEstimates:
    """Estimate each player's mean over all deals. The players are numbered from 0 to `count` - 1."""
    player, scores, evidence = rows.players[:, 0].astype(np.intp), rows.scores[:, 0], rows.evidence
    deal = np.unique(rows.deals, return_inverse=True)[1]
    block_of_deal = _blocks(player, deal)
    block, blocks = block_of_deal[deal], int(block_of_deal.max()) + 1
    cell, size = player * blocks + block, count * blocks
    played = np.bincount(cell, evidence, size).reshape(count, blocks)
    deals, cell_means = played.sum(axis=1), mean_by(cell, scores, evidence, size).reshape(count, blocks)
    shares = played / np.where(deals > 0, deals, 1)[:, None]
    plain = (shares * cell_means).sum(axis=1)

    is_shared = np.bincount(deal)[deal] > 1
    shared_freedom = np.bincount(player, evidence * is_shared, count)
    shared_freedom -= np.bincount(np.unique(cell[is_shared]) // blocks, minlength=count)
    is_paired = (shared_freedom >= FEWEST_DEALS - 1) & (blocks > 1)
    variances = mean_by(player, (scores - plain[player]) ** 2, evidence, count)
    precision = _precisions(player, deal, scores - cell_means.ravel()[cell], variances, is_paired)

    # With the levels eliminated, these are the equations for the blocks' mean difficulties.
    information = np.diag(precision @ played + played.max(axis=0)) - (played.T * precision) @ shares
    response = shares @ np.linalg.inv(information)
    means = plain - response @ (precision @ (played * (cell_means - plain[:, None])))

    covariance, third = np.zeros((count, count)), np.zeros(count)
    order = np.lexsort((player, deal, block))
    for number, these in enumerate(np.split(order, np.cumsum(np.bincount(block))[:-1])):
        members = np.unique(player[these])
        pull = precision[members, None] * (shares[members] - (np.arange(blocks) == number))
        for part in np.array_split(
            these.reshape(-1, len(members)), 1 + len(these) // len(members) * count // _CELLS_AT_ONCE
        ):
            strays = (scores[part] - means[members]) * np.sqrt(evidence[part])
            moved = strays @ pull @ response.T  # How far each deal has moved each estimate.
            moved[:, members] += strays / deals[members]
            covariance += moved.T @ moved
            third += (moved**3).sum(axis=0)
    freedom = np.where(is_paired, shared_freedom, deals - 1)
    scale = np.sqrt(1 + 1 / np.maximum(freedom, 1))
    means[deals == 0] = np.nan
    return ScoreEstimates(means, covariance * scale[:, None] * scale, third * scale**3, deals, freedom)


def _blocks(player: Integers, deal: Integers) -> Integers:
    """Number the deals by the set of players who had them."""
    sets = np.zeros(deal.max() + 1, np.uint64)
    np.add.at(sets, deal, row_checksums(np.stack([player + 1] * 4, axis=1)))
    return np.unique(sets, return_inverse=True)[1]


def _precisions(player: Integers, deal: Integers, strays: Floats, variances: Floats, is_paired: Flags) -> Floats:
    """Return the variance of the deals over each player's own noise: how far it strays from the others on a deal."""
    of_deals = float(np.median(variances[variances > 0])) if variances.any() else 1.0
    precision = of_deals / np.maximum(variances, of_deals)
    for _ in range(4 * is_paired.any()):
        own = precision[player]
        others = np.bincount(deal, own)[deal] - own
        expected = (np.bincount(deal, own * strays)[deal] - own * strays) / np.where(others > 0, others, 1)
        noise = mean_by(player, (strays - expected) ** 2, others**2, len(precision))
        precision = np.where(is_paired, of_deals / np.maximum(noise, _LEAST_NOISE * of_deals), precision)
    return np.asarray(precision, float)
