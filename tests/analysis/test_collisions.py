from incubator import (
    search,
)
from incubator.formats.apgcode import COMMON_NAMES


def drawn(count, **options):
    census = search(0, seed="test", **options)
    return [census.soup(number).normalized() for number in range(count)]


def test_two_gliders_give_all_71_collisions_and_just_ten_objects():
    assert len({each.canonical() for each in drawn(8000, gliders=2)}) == 71
    census = search(8000, seed="test", gliders=2)
    names = "block,blinker,beehive,glider,pond,loaf,ship,boat,tub,eater 1"
    assert {COMMON_NAMES[code] for code in census.census} == {*names.split(",")}
    assert census.records["lifespan"][0][1] == 530
