import functools
import operator
import pickle

import numpy as np
import pytest

from tisim.errors import InputError
from tisim.system import Block, Cylinder, Sphere, System, as_selection, select

ROW = System(["Fe", "Cr", "Fe", "Ni", "Fe"], np.outer(range(5), (1, 0, 0)))
IRON, LEFT = select(species="Fe"), Block(high=(2.5, None, None))


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (select(), [0, 1, 2, 3, 4]),
        (IRON, [0, 2, 4]),
        (select(species={"Ni", "Cr"}), [1, 3]),
        (select(indices=[3, 0, 3]), [0, 3]),
        (select(indices=range(1, 3)), [1, 2]),
        (select(indices=np.int32(4)), [4]),
        (select(indices=[]), []),
        (select(mask=ROW.positions[:, 0] > 2), [3, 4]),
        (select(species="Fe", indices={1, 2, 4}, region=LEFT), [2]),
        (IRON & ~LEFT, [4]),
        (LEFT | IRON, [0, 1, 2, 4]),
        (~(LEFT | IRON), [3]),
    ],
    ids=repr,
)
def test_what_is_selected(selection, expected):
    assert selection.indices(ROW).tolist() == expected
    assert selection.mask(ROW).tolist() == [atom in expected for atom in range(5)]


def one_of_each():
    return [
        select(),
        select(species="Fe"),
        select(species=["Cr", "Fe"]),
        select(indices=[1, 2]),
        select(indices=[1, 3]),
        select(mask=[True, False]),
        select(mask=[True, False, False]),
        Block((0, None, 0), (1, 1, 1)),
        Sphere(np.zeros(3), 1),
        Sphere(np.zeros(3), 2),
        Cylinder((0, 0, 0), "z", 1),
        Cylinder((0, 0, 0), "z", 1, 2),
        IRON & LEFT,
        IRON | LEFT,
        ~(IRON | LEFT),
    ]


def test_selections_are_values():
    numbers = {selection: number for number, selection in enumerate(one_of_each())}
    assert [numbers[selection] for selection in one_of_each()] == list(range(15))
    assert pickle.loads(pickle.dumps(one_of_each())) == one_of_each()
    assert select(indices=np.array([2, 1, 2], np.int8)) == select(indices=[1, 2])
    assert select(region=LEFT) == as_selection("group", LEFT)
    with pytest.raises(AttributeError):
        LEFT.low = (0, 0, 0)


def test_editing_a_mask_does_not_change_the_selection():
    mask = np.ones(5, bool)
    selection = select(mask=mask)
    mask[0] = selection.mask(ROW)[1] = False
    assert selection.mask(ROW).all()


def test_a_long_union():
    union = functools.reduce(operator.or_, (select(indices=k % 2) for k in range(1100)))
    assert union.indices(ROW).tolist() == [0, 1]


def test_repr():
    assert repr(~(IRON | select(indices=range(100))) & Sphere((0, 0, 0), 2)) == (
        "~(select(species='Fe') | select(indices=<100 from 0 to 99>)) & "
        "Sphere(center=(0.0, 0.0, 0.0), radius=2.0, follow=False)"
    )


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: IRON and LEFT, "with &"),
        (lambda: IRON & "Cr", "each side of &"),
        (lambda: select(species="Cu").mask(ROW), "'Cu'.*'Cr', 'Fe', 'Ni'"),
        (lambda: select(species=1), "label"),
        (lambda: select(indices=[5]).mask(ROW), "0 to 4"),
        (lambda: select(indices=[-1]), "negative"),
        (lambda: select(indices=[0.5]), "whole"),
        (lambda: select(indices=[[0, 1]]), "shape"),
        (lambda: select(indices=[True, False]), "mask="),
        (lambda: select(mask=[0, 1]), "True or False"),
        (lambda: select(mask=[True]).mask(ROW), "1 values.*5 atoms"),
        (lambda: select(region=(0, 1)), "region must be"),
        (lambda: as_selection("fixed", [0, 1]), "fixed must be a selection"),
    ],
)
def test_bad_arguments(use, message):
    with pytest.raises(InputError, match=message):
        use()
