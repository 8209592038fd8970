//! Tells an email address from the other things that are written with an `@`.

/// Endings of systemd's units and of files, under which no mail is delivered.
const OTHER_ENDINGS: &str = "service socket timer target mount slice scope path device \
    png jpg jpeg gif webp avif heic svg ico bmp tif tiff pdf \
    js mjs cjs ts css json html txt conf patch tgz gz";

/// How the hosts of Git over SSH begin. At other domains, `git@` is someone's address for commits.
const GIT_HOSTS: [&str; 4] = ["git", "bitbucket.", "codeberg.", "ssh."];

pub(super) fn is_address(value: &str) -> bool {
    let Some((mailbox, domain)) = value.rsplit_once('@') else {
        return false;
    };
    let ending = domain.rsplit('.').next().unwrap_or_default();
    let mut other_endings = OTHER_ENDINGS.split(' ');
    let is_git = mailbox == "git" && GIT_HOSTS.iter().any(|host| domain.starts_with(host));
    !is_git
        && !domain.contains('(')
        && !is_version(domain)
        && !other_endings.any(|other| other.eq_ignore_ascii_case(ending))
}

/// `1.3.0-beta.rc`, but not `163.com`.
fn is_version(domain: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let domain = domain.strip_prefix('v').unwrap_or(domain);
    domain.split_once('.').is_some_and(|(major, rest)| {
        major.len() <= 4 && major.chars().all(is_digit) && rest.starts_with(is_digit)
    })
}
