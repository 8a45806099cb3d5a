import numpy as np
import pytest

import tisim as ts
from tisim.fields.record import Record
from tisim.scenarios.solids import ARGON, warm_argon


@pytest.mark.portable
def test_no_two_records_overlap():
    with ts.Simulation(warm_argon(), ARGON) as sim:
        block = sim._session.engine.loaded.block
        records = [one for one in vars(block).values() if isinstance(one, Record)]
        records.sort(key=lambda record: record._flat.itemsize)
        for record in records:
            record._flat[:] = np.arange(len(record._flat)) + 1 / 3
            record.push()
        block.totals.fill(-1)
        for record in records:
            written = record.as_dict()
            record.pull()
            assert record.as_dict() == written
            record.clear()
            record.push()
