use firewall_core::{Options, RuleSet};
use firewall_rulebook::catalog::{Catalog, Place, Trigger};

use crate::examples;

#[test]
fn the_built_in_rules_pass_the_checker_that_users_files_pass() {
    let options = Options {
        files: examples::files(),
        files_only: true,
        ..Options::default()
    };
    assert_eq!(RuleSet::new(&options).err(), None);
}

#[test]
fn the_files_hold_only_ranked_rules_under_their_own_names() {
    let mut catalog = Catalog::default();
    catalog.add(&examples::files()).unwrap();
    let ranked = RuleSet::new(&Options {
        files_only: true,
        ..Options::default()
    })
    .unwrap();
    for rule in &catalog.rules {
        let known = ranked
            .rules()
            .any(|(_, known)| known.id == rule.id && known.name == rule.name);
        assert!(known, "{rule:?}");
    }
    for (id, rule) in RuleSet::built_in().rules() {
        assert_ne!(
            RuleSet::built_in().extent(id).0,
            0,
            "{rule:?} applies nowhere"
        );
    }
}

#[test]
fn no_checkpoint_runs_a_pattern_over_every_text() {
    let mut catalog = Catalog::default();
    catalog.add(&examples::files()).unwrap();
    for pattern in catalog
        .patterns
        .iter()
        .filter(|p| matches!(p.trigger, Trigger::Always))
    {
        let signal = &catalog.signals[pattern.signal as usize];
        assert_eq!(signal.places(), Place::Personal.bit(), "{}", signal.label);
    }
}
