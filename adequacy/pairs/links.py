"""Sets that share a person or a cluster, and sums over them (methods.md, "Linked sets")."""

import numpy as np
from scipy import sparse

from adequacy.pairs.members import Members
from adequacy.results import Array

# Listing who is linked through a group takes the square of its size, so larger groups are summed as wholes.
_SMALL_GROUP = 16


class Links:
    """`total` sums over the sets linked to each set, which counts once however much the two share.

    Sets in just the same groups are of one *sort*, and sorts in just the same large groups are of one *block*.
    """

    def __init__(self, members: Members) -> None:
        self.sort, groups = _alike(_shared_groups(members))
        large = groups.sum(axis=0) > _SMALL_GROUP
        self._block, block_groups = _alike(groups[:, large])
        self._blocks = (block_groups @ block_groups.T).astype(bool)
        small = groups[:, ~large]
        near = (small @ small.T + sparse.eye_array(groups.shape[0])).tocoo()
        counted = self._blocks[self._block[near.row], self._block[near.col]]
        self._near = sparse.csr_array((~counted, near.coords), near.shape)
        self._alone = groups.sum(axis=1)[self.sort] == 0

    def total(self, values: Array) -> Array:
        """For each set, the sum of `values` over the sets linked to it, itself among them."""
        by_sort = np.bincount(self.sort, values)
        by_block = np.bincount(self._block, by_sort)
        linked = (self._blocks @ by_block)[self._block] + self._near @ by_sort
        return np.where(self._alone, values, linked[self.sort])


def _shared_groups(members: Members) -> sparse.csr_array:
    """Shape (sets, groups): 1 where a set has this person or is in this cluster, and so does another set."""
    blocks = []
    for numbers in (members.person, members.cluster):
        if numbers is not None:
            block = sparse.csr_array((np.ones(numbers.size, bool), (members.sets, numbers.astype(int))))
            blocks.append(block[:, block.sum(axis=0) > 1])
    return sparse.hstack(blocks, "csr", np.float64)


def _alike(groups: sparse.csr_array) -> tuple[Array, sparse.csr_array]:
    """Each row's position among the distinct rows, and those rows. Sums of random 64-bit keys tell them apart."""
    keys = np.random.default_rng(0).integers(2**63, size=groups.shape[1], dtype=np.uint64)
    _, first, position = np.unique(groups.astype(np.uint64) @ keys, return_index=True, return_inverse=True)
    return position, groups[first]
