import hashlib

import pytest

from fleetmem.core import digests


@pytest.mark.parametrize("size", [0, 1, digests._LONG_BYTES - 1, digests._LONG_BYTES])
def test_short_and_long_texts_have_the_same_kind_of_digest(size):
    assert digests.of_bytes(b"a" * size) == hashlib.sha256(b"a" * size).hexdigest()[:32]
