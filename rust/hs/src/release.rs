//! Which releases of libhs are trusted. Shared by the build script and the check at load.

/// The name of the engine with this version, or why it is refused.
///
/// Intel's last open release is 5.4.2. Vectorscan took over the numbering and the soname, and
/// its releases before 5.4.13 miss matches without an error.
pub fn vet(version: &str) -> Result<&'static str, String> {
    let number = version.split_whitespace().next().unwrap_or_default();
    let parts: Vec<u32> = number.split('.').map_while(|n| n.parse().ok()).collect();
    match parts[..] {
        [5, 4, 0..=2] => Ok("hyperscan"),
        [5, 4, (13..)] | [5, (5..), _] => Ok("vectorscan"),
        [5, 4, _] => Err(format!(
            "libhs {number} is a Vectorscan release that misses matches; \
             install Hyperscan 5.4 or Vectorscan 5.4.13 or later"
        )),
        _ => Err(format!(
            "libhs {number} is not supported; install Hyperscan 5.4 or Vectorscan 5.4.13 or later"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::vet;

    #[test]
    fn names_the_good_releases() {
        assert_eq!(vet("5.4.0 2021-01-26"), Ok("hyperscan"));
        assert_eq!(vet("5.4.2"), Ok("hyperscan"));
        assert_eq!(vet("5.4.13 2026-08-01"), Ok("vectorscan"));
    }

    #[test]
    fn refuses_the_others() {
        for version in ["5.4.9 2023-03-01", "5.4.11", "5.4.12"] {
            assert!(vet(version).unwrap_err().contains("misses matches"));
        }
        for version in ["5.3.0", "6.0.0", "", "unknown"] {
            assert!(vet(version).unwrap_err().contains("not supported"));
        }
    }
}
