//! Addresses of Bitcoin, of the chains that borrow its encodings, and of Ethereum.

use sha2::{Digest, Sha256};

const BASE58: &[u8] = b"123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
const BECH32: &[u8] = b"qpzry9x8gf2tvdw0s3jn54khce6mua7l";
const LONGEST_ADDRESS: usize = 110;

pub(super) fn is_address(value: &str) -> bool {
    value.len() <= LONGEST_ADDRESS
        && (is_ethereum(value) || is_base58_check(value) || is_bech32(value))
}

/// The checksum in an Ethereum address's letter case is optional, so it proves nothing.
fn is_ethereum(value: &str) -> bool {
    value.strip_prefix("0x").is_some_and(|hex| {
        hex.len() == 40
            && hex.bytes().all(|byte| byte.is_ascii_hexdigit())
            && hex.bytes().filter(|&byte| byte == b'0').count() < 30
    })
}

/// A version byte, a 20-byte hash and four bytes of double SHA-256.
fn is_base58_check(value: &str) -> bool {
    let mut decoded = [0u8; 25];
    for symbol in value.bytes() {
        let Some(mut carry) = BASE58.iter().position(|&known| known == symbol) else {
            return false;
        };
        for byte in decoded.iter_mut().rev() {
            carry += usize::from(*byte) * 58;
            *byte = carry as u8;
            carry >>= 8;
        }
        if carry != 0 {
            return false;
        }
    }
    let (payload, checksum) = decoded.split_at(21);
    Sha256::digest(Sha256::digest(payload)).starts_with(checksum)
}

/// BIP 173, and BIP 350 for Taproot.
fn is_bech32(value: &str) -> bool {
    const GENERATOR: [u32; 5] = [
        0x3b6a_57b2,
        0x2650_8e6d,
        0x1ea1_19fa,
        0x3d42_33dd,
        0x2a14_62b3,
    ];
    const BECH32M: u32 = 0x2bc8_30a3;
    let value = value.to_ascii_lowercase();
    let Some((network, data)) = value.rsplit_once('1') else {
        return false;
    };
    let high = network.bytes().map(|byte| usize::from(byte >> 5));
    let low = network.bytes().map(|byte| usize::from(byte & 31));
    let data = data
        .bytes()
        .map(|symbol| BECH32.iter().position(|&known| known == symbol));
    let mut groups = high.chain([0]).chain(low).map(Some).chain(data);
    let checksum = groups.try_fold(1u32, |sum, group| {
        let shifted = ((sum & 0x01ff_ffff) << 5) ^ group? as u32;
        let set_bits = (0..5).filter(|bit| (sum >> (25 + bit)) & 1 == 1);
        Some(set_bits.fold(shifted, |sum, bit| sum ^ GENERATOR[bit]))
    });
    matches!(checksum, Some(1 | BECH32M))
}
