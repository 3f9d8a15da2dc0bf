"""Bare code blocks from Python, for comparing the code with other implementations.

>>> from isac_gym.phy.coding.plan import plan_block
>>> code, message = plan_block(k=40, symbols=60, bits=2), np.arange(40) % 2
>>> llrs = 4.0 - 8.0 * encode_blocks(code, message[None])
>>> bool((decode_blocks(code, llrs)[0] == message).all())
True
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.bytes import Memory
from isac_gym.numerics.jit import kernel, stage
from isac_gym.phy.coding.decoder import STEPS_PER_NAT, SUREST, decode
from isac_gym.phy.coding.encoder import encode
from isac_gym.phy.coding.matching import new_planes, recover, select
from isac_gym.phy.coding.workspace import new_workspace
from isac_gym.scene import Record


def encode_blocks(code: Record, messages: NDArray[Any]) -> Memory:
    """Bits (blocks, k) -> coded bits (blocks, bits a symbol, symbols)."""
    _check_shape(messages, code["k"])
    return _encode_all(code, messages.astype(np.int8))


def decode_blocks(code: Record, llrs: NDArray[Any]) -> Memory:
    """log(P(0) / P(1)) of (blocks, bits a symbol, symbols) -> decided bits (blocks, k)."""
    _check_shape(llrs, code["bits"], code["symbols"])
    return _decode_all(code, np.ascontiguousarray(llrs, np.float32))


def _check_shape(blocks: NDArray[Any], *shape: int) -> None:
    if blocks.shape[1:] != shape:
        raise ValueError(f"each block must have shape {np.array(shape)}; got {blocks.shape[1:]}")


@kernel
def _encode_all(code: Record, messages: Memory) -> Memory:
    work, planes = new_workspace(), new_planes(code["bits"], code["symbols"])
    coded = np.empty((len(messages), code["bits"], code["symbols"]), np.int8)
    for block in range(len(messages)):
        _move(messages[block], work.word, code["k"])
        encode(code, work)
        select(code, work, planes, 0, code["symbols"])
        for bit in range(code["bits"]):
            _move(planes[bit], coded[block, bit], code["symbols"])
    return coded


@kernel
def _decode_all(code: Record, llrs: NDArray[np.float32]) -> Memory:
    work, planes = new_workspace(), new_planes(code["bits"], code["symbols"])
    messages = np.empty((len(llrs), code["k"]), np.int8)
    for block in range(len(llrs)):
        for bit in range(code["bits"]):
            _quantise(llrs[block, bit], planes[bit])
        recover(code, work, planes, 0, code["symbols"])
        decode(code, work)
        _move(work.word, messages[block], code["k"])
    return messages


@stage
def _move(source: Memory, out: Memory, count: int) -> None:
    for i in range(count):
        out[i] = source[i]


@stage
def _quantise(llrs: NDArray[np.float32], out: Memory) -> None:
    limit = np.float32(SUREST)
    for i in range(len(llrs)):
        out[i] = np.int32(np.rint(min(max(llrs[i] * np.float32(STEPS_PER_NAT), -limit), limit)))
