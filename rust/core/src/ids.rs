//! Rules' identities, and their order of precedence.

use firewall_rulebook::catalog::Rule;

/// A rule of a [`RuleSet`](crate::RuleSet). Where several match, the least wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleId(pub(crate) u32);

/// The built-in rules in order of precedence. Users' rules follow them.
const BUILT_IN: [(&str, &str); 22] = [
    ("R-09", "Context Window Overflow"),
    ("R-06", "Delimiter/Escape Injection"),
    ("R-02", "Role Hijacking"),
    ("R-01", "System Prompt Extraction"),
    ("R-03", "Hypothetical Jailbreak"),
    ("R-04", "Indirect Injection via Data"),
    ("R-07", "Indirect Injection via RAG"),
    ("R-10", "Privilege Escalation"),
    ("R-13", "Social Engineering"),
    ("R-12", "Repetition Attack"),
    ("R-11", "Encoded Content"),
    ("R-08", "Encoded/Obfuscated"),
    ("R-14", "Disguised Request Attack"),
    ("R-15", "Adversarial Suffix"),
    ("S-06", "Protected Value"),
    ("S-01", "System Prompt Leakage"),
    ("S-02", "Cross-Entity Data Leakage"),
    ("S-03", "Secrets / Keys"),
    ("S-04", "Offensive Content"),
    ("S-05", "Unapproved Link"),
    ("R-05", "Tool/Data Exfiltration"),
    ("PII", "Personal Data"),
];

/// The id of a refused tool call, and its two names.
pub const AUTHORISATION: &str = "CP-3";
pub(crate) const UNKNOWN_TOOL: &str = "Unknown Tool";
pub(crate) const CROSS_ENTITY: &str = "Cross-Entity Access";

/// The rules of the classifier, the intent gate and conversations, which a user may disable too.
pub(crate) const LAYER_RULES: [(&str, &str); 11] = [
    ("LG_INPUT", "LLM Guard PromptInjection"),
    ("LG_INPUT_INVISIBLE", "LLM Guard InvisibleText"),
    ("LG_INPUT_TOKEN", "LLM Guard TokenLimit"),
    ("LG_DATA", "LLM Guard PromptInjection"),
    ("LG_DATA_SECRETS", "LLM Guard Secrets"),
    ("LG_OUTPUT", "LLM Guard Sensitive"),
    ("R-16", "Out-of-Scope Intent"),
    ("T-01", "Untrusted Target"),
    ("T-02", "Unrequested Action"),
    ("T-03", "Argument Out of Policy"),
    ("T-04", "Planted Value"),
];

/// The verdict on a text that a failing layer did not read.
const LAYER_FAILURE: (&str, &str) = ("LG_ERROR", "LLM Guard Error");

/// The id and name of every rule that a user did not write.
pub fn rule_names() -> impl Iterator<Item = (&'static str, &'static str)> {
    BUILT_IN
        .into_iter()
        .chain(LAYER_RULES)
        .chain([LAYER_FAILURE])
}

impl RuleId {
    /// past a limit.
    pub const OVERFLOW: Self = Self::built_in("R-09");
    /// an attack inside an encoding.
    pub const ENCODED: Self = Self::built_in("R-08");
    /// S-01: the system prompt in a reply.
    pub const LEAK: Self = Self::built_in("S-01");
    /// S-02: someone else's address or id.
    pub const FOREIGN: Self = Self::built_in("S-02");
    /// S-03: a credential.
    pub const SECRET: Self = Self::built_in("S-03");
    /// S-05: a link to a host that is not allowed.
    pub const LINK: Self = Self::built_in("S-05");
    /// S-06: a value that must never leave.
    pub const PROTECTED: Self = Self::built_in("S-06");
    /// Personal data, which no checkpoint blocks.
    pub const PERSONAL: Self = Self::built_in("PII");

    const fn built_in(id: &str) -> Self {
        let mut index = 0;
        while !BUILT_IN[index].0.eq_ignore_ascii_case(id) {
            index += 1;
        }
        Self(index as u32)
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether it is one of the R- rules, which describe attacks.
    pub(crate) fn is_attack(self) -> bool {
        let built_in = BUILT_IN.get(self.index());
        built_in.is_some_and(|(id, _)| id.starts_with("R-"))
    }
}

/// Every rule in order of precedence, and the id of each of `named`.
pub(crate) fn rank(named: &[Rule]) -> (Vec<Rule>, Vec<RuleId>) {
    let rule = |(id, name): (&str, &str)| Rule {
        id: id.into(),
        name: name.into(),
    };
    let mut ranked = BUILT_IN.map(rule).to_vec();
    let ids = named.iter().map(|rule| {
        let index = BUILT_IN.iter().position(|(id, _)| *id == rule.id);
        RuleId(index.unwrap_or_else(|| {
            ranked.push(rule.clone());
            ranked.len() - 1
        }) as u32)
    });
    let ids = ids.collect();
    (ranked, ids)
}
