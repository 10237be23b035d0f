from dataclasses import FrozenInstanceError, field, replace

import pytest

from rulekeep.frozen import frozen


@frozen
class Point:
    x: int
    note: str = field(default="", compare=False)


@frozen
class Other:
    x: int


@frozen
class Basket:
    fruit: list = field(default_factory=list)


@frozen
class Empty:
    pass


def test_values_are_equal_by_their_class_and_the_fields_that_count():
    assert len({Point(1), Point(1, "a note"), Point(2), Other(1), Empty(), Empty()}) == 4
    assert Point(1) == Point(1, "a note") != Other(1)
    assert Point(1) not in (None, (1,), Point(2))


def test_a_value_is_a_dataclass():
    assert repr(replace(Point(1, "a"), x=2)) == "Point(x=2, note='a')"


def test_a_field_cannot_be_assigned():
    with pytest.raises(FrozenInstanceError):
        Point(1).x = 2


def test_each_value_gets_a_default_of_its_own():
    assert Basket().fruit == [] and Basket().fruit is not Basket().fruit


@pytest.mark.parametrize(("ordered", "named"), [((), {}), ((1, "a", 3), {}), ((1,), {"y": 2}), ((1,), {"x": 2})])
def test_values_that_do_not_fit_the_fields_are_refused(ordered, named):
    with pytest.raises(TypeError):
        Point(*ordered, **named)
