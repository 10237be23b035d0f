"""What a sweep needs of a worktree that has nothing to do: enough of its stamp to see that nothing has stirred.

It is kept in memory, since reading a thousand stamps and going over their watches is most of what a sweep would cost.
"""

import os
import time
import zlib
from typing import NamedTuple

from rulekeep.commands.condition import STAMP_KIND
from rulekeep.disk.stamp import ABSENT, signature
from rulekeep.store.stamps import load_stamp


class Rest(NamedTuple):
    paths: bytes  # compressed, to about a tenth
    signatures: int  # their hash

    def lasts(self) -> bool:
        now, paths = time.time_ns(), os.fsdecode(zlib.decompress(self.paths)).split("\0")
        return hash(tuple(signature(path, now) for path in paths)) == self.signatures


def stamped_rest(root: str) -> Rest | None:
    """None if there is no stamp, or an input is so new that only its content can tell."""
    stamp = load_stamp(root, STAMP_KIND)
    if stamp is None:
        return None
    signed = dict([*(row[:2] for row in stamp.inputs), stamp.git_index])
    if None in signed.values():
        return None
    # What appears in a folder changes that folder's signature.
    paths = [path for path in signed if signed[path] != ABSENT or not signed.get(os.path.dirname(path))]
    return Rest(zlib.compress(os.fsencode("\0".join(paths))), hash(tuple(signed[path] for path in paths)))
