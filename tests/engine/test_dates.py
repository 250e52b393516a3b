from datetime import date

from engine.dates import compute_years_between


def test_whole_years_increment_on_birthday():
    birth_date = date(2000, 1, 5)
    assert int(compute_years_between(birth_date, date(2027, 1, 4))) == 26
    assert int(compute_years_between(birth_date, date(2027, 1, 5))) == 27
