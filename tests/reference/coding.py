"""NR's channel code, as TS 38.212 states it. Bits are 0 or 1, and an LLR is log(P(0) / P(1))."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from isac_gym.phy.coding.tables import LIFTING_SETS, base_graph

#: The powers of x in each generator (section 5.1).
CRC16 = (16, 12, 5, 0)
CRC24A = (24, 23, 18, 17, 14, 11, 10, 7, 6, 5, 4, 3, 1, 0)
CRC24B = (24, 23, 6, 5, 1, 0)


def with_crc(bits, generator):
    """Append the remainder of bits(x) x^L by the generator, by long division."""
    rest = np.concatenate([bits, np.zeros(generator[0], int)])
    for i in range(len(bits)):
        rest[i + generator[0] - np.array(generator)] ^= rest[i]
    return np.concatenate([bits, rest[len(bits) :]])


def code_blocks(payload, graph):
    """The payload and its CRC, cut into equal blocks that each get a CRC too (section 5.2.2)."""
    bits = with_crc(payload, CRC16 if len(payload) <= 3824 else CRC24A)
    longest = {1: 8448, 2: 3840}[graph]
    if len(bits) <= longest:
        return [bits]
    return [with_crc(part, CRC24B) for part in np.split(bits, -(-len(bits) // (longest - 24)))]


def parity_checks(graph, z):
    """H: each edge of the base graph becomes a rotated identity matrix (section 5.3.2)."""
    base, i = base_graph(graph), np.arange(z)[:, None]
    rows, columns = base.rows * z + i, base.columns * z + (i + base.shifts[LIFTING_SETS[z]]) % z
    return csr_array((np.ones(rows.size, int), (rows.ravel(), columns.ravel())))


def codeword(message, graph, z):
    """The c with H c = 0 that starts with the message and zeros."""
    checks, start = parity_checks(graph, z), base_graph(graph).message_columns * z
    word = np.pad(message, (0, checks.shape[1] - len(message)))
    core = np.c_[checks[: 4 * z, start : start + 4 * z].toarray(), checks[: 4 * z] @ word % 2] > 0
    for i in range(4 * z):  # Gauss-Jordan elimination
        pivot = i + core[i:, i].argmax()
        core[[i, pivot]] = core[[pivot, i]]
        core[core[:, i] & (np.arange(4 * z) != i)] ^= core[i]
    word[start : start + 4 * z] = core[:, -1]
    word[start + 4 * z :] = checks[4 * z :] @ word % 2
    return word


def sent_places(k, graph, z, symbols, bits, version=0):
    """Which bit of the codeword is bit i of symbol j, (bits, symbols) (section 5.4.2)."""
    columns, message_columns = {1: (68, 22), 2: (52, 10)}[graph]
    start = {1: (0, 17, 33, 56), 2: (0, 13, 25, 43)}[graph][version] * z
    ring = np.roll(np.arange(2 * z, columns * z), -start)
    return np.resize(ring[(ring < k) | (ring >= message_columns * z)], (bits, symbols))


def coded_bits(payload, graph, z, symbols, bits):
    """The whole transport block, (bits, symbols). The later blocks take the spare symbols."""
    blocks = code_blocks(payload, graph)
    shares = [len(part) for part in np.array_split(range(symbols), len(blocks))][::-1]
    return np.hstack(
        [
            codeword(block, graph, z)[sent_places(len(block), graph, z, share, bits)]
            for block, share in zip(blocks, shares, strict=True)
        ]
    )


def qam(planes):
    """TS 38.211, section 5.1: even bits choose the real part, and odd bits the imaginary part."""
    signs, axes = 1 - 2 * planes.reshape(-1, 2, *planes.shape[1:]), 0
    for depth, sign in enumerate(signs[::-1]):
        axes = sign * (2**depth - axes)
    return (axes[0] + 1j * axes[1]) / np.sqrt(2 * (2 ** len(planes) - 1) / 3)


def llrs(estimates, sinr, bits):
    """Exact LLRs in Gaussian noise, (bits, *symbols). Each axis carries its own bits."""
    labels = np.arange(2 ** (bits // 2)) >> np.arange(bits // 2)[:, None] & 1
    points = qam(np.repeat(labels, 2, axis=0)).real
    axes = np.array([estimates.real, estimates.imag])[..., None]
    fits = -((axes - points) ** 2) * np.asarray(sinr)[..., None]
    each = [
        logsumexp(fits[..., ones == 0], -1) - logsumexp(fits[..., ones == 1], -1) for ones in labels
    ]
    return np.concatenate(each)


def layered_decode(beliefs, graph, z, rows, iterations, offset, strongest):
    """Offset min-sum on saturating bytes, a row of checks at a time. Returns the decided word.

    A check tells each bit the others' product of signs, times their least magnitude less `offset`.
    It stops when the first four rows hold.
    """
    checks, beliefs = parity_checks(graph, z), beliefs.astype(int)
    layers = [checks[row * z : (row + 1) * z].indices.reshape(z, -1) for row in range(rows)]
    told = [0] * rows
    for _ in range(iterations):
        for row, places in reversed(list(enumerate(layers))):
            heard = np.clip(beliefs[places] - told[row], -128, 127)
            least, second = np.sort(abs(heard))[:, :2].T[..., None]
            sizes = np.clip(np.where(abs(heard) == least, second, least) - offset, 0, strongest)
            signs = np.where(heard < 0, -1, 1)
            answers = signs * signs.prod(axis=1, keepdims=True) * sizes
            beliefs[places] = np.clip(heard + answers, -128, 127)
            told[row] = beliefs[places] - heard
        if not (checks[: 4 * z] @ (beliefs < 0) % 2).any():
            break
    return (beliefs < 0).astype(int)
