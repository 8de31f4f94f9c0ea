"""Feature blocks: fixed maps from rows to features, with their weights drawn."""

from typing import Any

from .block import Block
from .chain import ChainBlock
from .fourier import FourierBlock
from .monomials import MonomialBlock
from .reservoir import ReservoirBlock

BLOCKS: dict[str, type[Block]] = {
    block.kind: block for block in (FourierBlock, MonomialBlock, ReservoirBlock)
}
"""By their names in a saved file."""


def load_block(saved: dict[str, Any]) -> Block:
    """The inverse of `Block.to_state`. The kernel checks every shape and index."""
    if saved["kind"] == ChainBlock.kind:
        block: Block = ChainBlock(list(map(load_block, saved["layers"])))
    else:
        block = BLOCKS[saved["kind"]](**saved["state"])
    assert block.kernel
    return block
