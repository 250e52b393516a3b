import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from engine.io.csv_tables import encode_table


@given(st.text('=+-@,"\n a照', min_size=1, max_size=8))
def test_encoded_cell_round_trips_with_formula_prefix_escaped(cell):
    text = encode_table([[cell]]).decode("utf-8-sig")
    [[decoded_cell]] = csv.reader(io.StringIO(text, newline=""))
    assert decoded_cell in (cell, f"'{cell}")
    assert decoded_cell[0] not in "=+-@"
