"""The choices that change JAX's speed but not its results. Which is best depends on the model, so they compete."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal

_ONE_THREAD = "--xla_cpu_multi_thread_eigen=false"
_WHOLE_LOOPS = "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000"
_LIBRARY_DOTS = "--xla_cpu_experimental_ynn_fusion_type=individual_dot"


class Flags(Enum):
    DEFAULT = _ONE_THREAD
    # By default, XLA's runtime dispatches the operations of all but the smallest loops one by one.
    WHOLE_LOOPS = f"{_ONE_THREAD} {_WHOLE_LOOPS}"
    # A call into the YNNPACK library splits a loop up again, so this allows one for matrix products alone.
    LIBRARY_DOTS = f"{_ONE_THREAD} {_WHOLE_LOOPS} {_LIBRARY_DOTS}"


# "xW" and "Wx" are dots, with the matrix stored as they read. "sum" multiplies and adds, which XLA can fuse.
# "lanes" does that for one row of many members, which lie along the last axis.
Product = Literal["xW", "Wx", "sum", "lanes"]


@dataclass(frozen=True)
class Layout:
    product: Product = "xW"
    # Whether a recurrent layer weighs its input for all steps at once, before its loop.
    hoist: bool = False
    member_axis: Literal[0, -1] = 0
    # How many members train together, so that their weights stay in cache. By default all.
    block: int | None = None

    def __str__(self) -> str:
        notes = {"hoisted": self.hoist, "members last": self.member_axis == -1, f"blocks of {self.block}": self.block}
        return ", ".join([self.product, *(note for note, applies in notes.items() if applies)])
