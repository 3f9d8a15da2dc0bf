"""The standard's tables: base graphs, lifting sizes, and modulation and coding schemes (MCS)."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

#: TS 38.212, Table 5.3.2-1: each lifting size Z, rising, and the set of shifts that it uses.
LIFTING_SETS = {
    z: index
    for z in range(2, 385)
    for index, base in enumerate((2, 3, 5, 7, 9, 11, 13, 15))
    if z % base == 0 and (z // base).bit_count() == 1
}
#: TS 38.214, Tables 5.1.3.1-1 and -2: for each number of bits a symbol, the code rates x 1024.
_RATES: dict[int, dict[int, tuple[float, ...]]] = {
    1: {
        2: (120, 157, 193, 251, 308, 379, 449, 526, 602, 679),
        4: (340, 378, 434, 490, 553, 616, 658),
        6: (438, 466, 517, 567, 616, 666, 719, 772, 822, 873, 910, 948),
    },
    2: {
        2: (120, 193, 308, 449, 602),
        4: (378, 434, 490, 553, 616, 658),
        6: (466, 517, 567, 616, 666, 719, 772, 822, 873),
        8: (682.5, 711, 754, 797, 841, 885, 916.5, 948),
    },
}


class Scheme(NamedTuple):
    bits: int
    rate: float


#: Each table's schemes, by MCS index.
MCS_TABLES = {
    number: tuple(Scheme(bits, rate / 1024) for bits, rates in table.items() for rate in rates)
    for number, table in _RATES.items()
}


class BaseGraph(NamedTuple):
    """Check i of a row of Z checks touches bit (i + shift) mod Z of each column on its edges."""

    #: The columns that hold the message. Each row adds one of parity.
    message_columns: int
    #: The column at which each redundancy version starts (TS 38.212, Table 5.4.2.1-2).
    versions: tuple[int, ...]
    #: Of each edge, row by row. `shifts` is (lifting sets, edges).
    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    shifts: NDArray[np.int64]


@cache
def base_graph(number: int) -> BaseGraph:
    table = np.loadtxt(Path(__file__).with_name(f"base_graph_{number}.csv"), int, delimiter=",").T
    shape = {1: (22, (2, 19, 35, 58)), 2: (10, (2, 15, 27, 45))}[number]
    return BaseGraph(*shape, table[0], table[1], table[2:])
