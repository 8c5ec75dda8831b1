# Where only the most frequent keys are wanted, the rare ones need never be put in order. A run is
# then sorted by *bucket*, which is one of some thousand ranges of the partition hash.
#
# Its records have the layout BLOBS. A key is a bucket's number and then that of the last bucket,
# each in two bytes and big-endian. The second must be the same in all runs that are read together.
# A blob is a varint and then so many records of the layout COUNTS, in any order.

from libc.stdint cimport uint8_t, uint64_t

from ..core.blocks cimport BlockBuilder, put_bytes, room_in
from ..core.records cimport RECORD_OVERHEAD, put_varint

cdef enum:
    BUCKET_KEY = 4
    MOST_BUCKETS = 1 << 16


cdef inline int add_to_bucket(
    BlockBuilder block, size_t bucket, size_t buckets, BlockBuilder records, uint64_t count
) except -1 nogil:
    """Move these `count` records to the block, and return 1 once that is full."""
    cdef uint8_t number[10]
    cdef size_t width = put_varint(number, count) - &number[0]
    cdef uint8_t* out = room_in(block, records.size + RECORD_OVERHEAD)
    out[0], out[1], out[2] = BUCKET_KEY, bucket >> 8, bucket & 255
    out[3], out[4] = buckets - 1 >> 8, buckets - 1 & 255
    out = put_bytes(put_varint(out + 1 + BUCKET_KEY, width + records.size), number, width)
    block.size, records.size = put_bytes(out, records.data, records.size) - block.data, 0
    return block.size >= block.target
