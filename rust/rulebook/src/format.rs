//! A rule file as it is written.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::catalog::{BLOCKING_WEIGHT, Detector, Place};
use crate::validators::Validator;

const VERSION: i64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Document {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    pub lists: BTreeMap<String, Vec<String>>,
    /// Read one by one, so that a fault can name its rule.
    #[serde(default)]
    pub rules: Vec<toml::Table>,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, String> {
        // The message alone: the parser's own report quotes the line, which may hold a secret.
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |s| s.start.min(text.len()))];
            let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
            format!("line {line}: {}", error.message())
        })?;
        match table.get("version").map(toml::Value::as_integer) {
            Some(Some(VERSION)) => table.try_into().map_err(one_line),
            Some(Some(other)) => Err(format!(
                "format version {other} is unknown; this release reads version {VERSION}"
            )),
            _ => Err(format!("it must begin with `version = {VERSION}`")),
        }
    }
}

fn one_line(error: toml::de::Error) -> String {
    error.to_string().trim().replace('\n', " ")
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "a number, or a table of one for each checkpoint"
)]
enum Weight {
    Everywhere(i64),
    ByPlace(BTreeMap<Place, i64>),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StatedTrigger {
    LongToken,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Entry {
    pub id: String,
    pub name: String,
    pub signal: String,
    pub checkpoints: Vec<Place>,
    weight: Option<Weight>,
    pub phrases: Vec<String>,
    pub patterns: Vec<String>,
    pub not_after: Vec<String>,
    pub not_before: Vec<String>,
    pub not_containing: Vec<String>,
    pub not_near: Vec<String>,
    pub validator: Option<Validator>,
    pub detector: Option<Detector>,
    pub trigger: Option<StatedTrigger>,
    pub must_match: Vec<String>,
    pub must_not_match: Vec<String>,
}

impl Entry {
    pub fn parse(table: toml::Table) -> Result<Self, String> {
        let entry: Self = table.try_into().map_err(one_line)?;
        let no_pattern = entry.phrases.is_empty() && entry.patterns.is_empty();
        let required = [
            ("`id`", entry.id.trim().is_empty()),
            ("`name`", entry.name.trim().is_empty()),
            ("`checkpoints`", entry.checkpoints.is_empty()),
            (
                "`phrases` or `patterns`",
                no_pattern && entry.detector.is_none(),
            ),
            ("`must_match`", entry.must_match.is_empty()),
        ];
        match required.iter().find(|(_, missing)| *missing) {
            Some((key, _)) => Err(format!("{key} is missing or empty")),
            None => Ok(entry),
        }
    }

    pub fn weights(&self) -> Result<[u8; Place::ALL.len()], String> {
        let mut weights = [0; Place::ALL.len()];
        for place in &self.checkpoints {
            let name = place.name();
            let weight = match &self.weight {
                None => BLOCKING_WEIGHT.into(),
                Some(Weight::Everywhere(weight)) => *weight,
                Some(Weight::ByPlace(table)) => *table
                    .get(place)
                    .ok_or_else(|| format!("`weight` has no entry for {name}"))?,
            };
            // A stream cannot take back what it released, so it cannot wait for a sum.
            let least = match place {
                Place::Output => BLOCKING_WEIGHT,
                _ => 1,
            };
            weights[*place as usize] = u8::try_from(weight)
                .ok()
                .filter(|weight| (least..=BLOCKING_WEIGHT).contains(weight))
                .ok_or_else(|| match place {
                    Place::Output => format!("the weight at output must be 100, not {weight}"),
                    _ => format!("the weight at {name} must be from 1 to 100, not {weight}"),
                })?;
        }
        let is_implied = |place: &Place| {
            *place == Place::Description
                && self.checkpoints.contains(&Place::Data)
                && !self.checkpoints.contains(place)
        };
        if is_implied(&Place::Description) {
            weights[Place::Description as usize] =
                self.at_description(weights[Place::Data as usize])?;
        }
        if let Some(Weight::ByPlace(table)) = &self.weight
            && let Some(place) = table
                .keys()
                .find(|p| !self.checkpoints.contains(p) && !is_implied(p))
        {
            let name = place.name();
            return Err(format!("`weight` names {name}, but `checkpoints` does not"));
        }
        if self.detector.is_some() && self.checkpoints.contains(&Place::Output) {
            return Err("a `detector` cannot run at output".into());
        }
        if self.detector.is_some() && self.weight.is_some() {
            return Err("a `detector` always blocks, and takes no `weight`".into());
        }
        Ok(weights)
    }

    /// A rule for data also reads descriptions, unless it weighs nothing there.
    fn at_description(&self, at_data: u8) -> Result<u8, String> {
        let stated = match &self.weight {
            Some(Weight::ByPlace(table)) => table.get(&Place::Description),
            _ => None,
        };
        stated.map_or(Ok(at_data), |&weight| {
            let fitting = u8::try_from(weight).ok().filter(|w| *w <= BLOCKING_WEIGHT);
            fitting.ok_or(format!(
                "the weight at description must be from 0 to 100, not {weight}"
            ))
        })
    }
}
