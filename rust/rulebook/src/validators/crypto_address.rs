//! Addresses of Bitcoin, of the chains that borrow its encodings, and of Ethereum.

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

/// A version byte and a 20-byte hash, with their checksum.
fn is_base58_check(value: &str) -> bool {
    let payload = bs58::decode(value).with_check(None).into_vec();
    payload.is_ok_and(|payload| payload.len() == 21)
}

/// BIP 173, and BIP 350 for Taproot.
fn is_bech32(value: &str) -> bool {
    bech32::decode(&value.to_ascii_lowercase()).is_ok()
}
