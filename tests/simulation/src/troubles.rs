//! Faults: those that spoil one request, and those that last for one run.

use std::time::Duration;

use fastrand::Rng;
use firn_instance::{Breakage, Denial, Fault, HangUp, Instance, Interstitial, RateRule};

use crate::scenario::{one_in, pick};

const BREAKAGES: [Breakage; 5] =
    [Breakage::StrayString, Breakage::CutOff, Breakage::Cancelled500, Breakage::Plain500, Breakage::HangUp];

pub fn fault(rng: &mut Rng) -> Fault {
    let status = |status, retry_after| Fault::Status { status, retry_after };
    match rng.u32(..12) {
        0 => pick(rng, &[Fault::Accepted, Fault::Null, Fault::BareArray]),
        1 => pick(rng, &[status(500, None), status(502, None), status(503, None)]),
        2 => pick(rng, &[status(429, None), status(429, Some(3)), status(429, Some(90))]),
        3 => Fault::HangUp(pick(rng, &[HangUp::BeforeHead, HangUp::MidBody])),
        4 if one_in(rng, 4) => Fault::Page(pick(rng, &[Interstitial::Hibernation, Interstitial::Login])),
        4..=7 => Fault::Break(pick(rng, &BREAKAGES)),
        _ => Fault::Delay(Duration::from_secs(rng.u64(1..80))),
    }
}

pub fn begin(rng: &mut Rng, instance: &Instance, tables: &[&str]) {
    let ids = instance.readable_ids(pick(rng, tables));
    instance.configure(|settings| {
        if one_in(rng, 4) && !ids.is_empty() {
            settings
                .poisoned_rows
                .extend((0..rng.usize(1..4)).map(|_| (pick(rng, &ids), pick(rng, &BREAKAGES))));
        }
        if one_in(rng, 6) {
            settings.break_pages_over = Some((rng.usize(2..30), pick(rng, &BREAKAGES[..3])));
        }
        if one_in(rng, 8) {
            let rule = pick(rng, &["*.*", "*.sys_updated_on", "*.sys_id"]);
            settings.range_denials.insert(rule.into(), pick(rng, &[Denial::Dropped, Denial::Refused]));
        }
        if one_in(rng, 8) {
            settings.rate_rule =
                Some(RateRule { limit: rng.usize(5..60), resets_at: instance.now() + rng.i64(10..3000) });
        }
    });
    if one_in(rng, 4) {
        instance.revoke_tokens();
    }
}

pub fn end(instance: &Instance) {
    instance.configure(|settings| {
        settings.poisoned_rows.clear();
        settings.range_denials.clear();
        (settings.break_pages_over, settings.rate_rule) = (None, None);
    });
}
