import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from tisim.system import System
from tisim.system.topology import bond_separations


@pytest.mark.parametrize("most", [1, 3, 4])
@pytest.mark.parametrize("density", [0, 0.03, 0.3])
def test_separations_are_shortest_paths(most, density):
    bonded = np.triu(np.random.default_rng(0).random((60, 60)) < density, 1)
    paths = shortest_path(bonded, directed=False, unweighted=True)
    expected = csr_array(np.where(paths <= most, paths, 0))
    found = bond_separations(System("C", np.zeros((60, 3)), bonds=np.argwhere(bonded)), most)
    assert isinstance(found, csr_array)
    assert found.dtype == np.int8
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(found, part), getattr(expected, part))


def test_a_ring_of_five_has_no_1_4_pairs():
    ring = System("C", np.zeros((5, 3)), bonds=[[k, (k + 1) % 5] for k in range(5)])
    assert bond_separations(ring).toarray()[0].tolist() == [0, 1, 2, 2, 1]
