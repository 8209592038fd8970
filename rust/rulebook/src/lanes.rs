//! Tests of sixteen bytes at once. Each lane of a result is all ones or all zeros.

use wide::{bytemuck, i8x16, u8x16};

/// Which bytes lie in `low..=high`.
#[inline(always)]
pub fn within(bytes: u8x16, low: u8, high: u8) -> u8x16 {
    // Moved to the bottom of the signed numbers, a range takes one comparison.
    let moved: i8x16 = bytemuck::cast(bytes - u8x16::splat(low ^ 0x80));
    let end = i8x16::splat(((high - low + 1) ^ 0x80).cast_signed());
    bytemuck::cast(end.simd_gt(moved))
}

/// Which bytes are this one.
#[inline(always)]
pub fn equal(bytes: u8x16, byte: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(byte))
}
