//! Each way in which an instance makes a reader lose rows.

mod failures;
mod paging;
mod time;

use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use firn_instance::{
    Access, Breakage, Denial, Fault, HangUp, Instance, Interstitial, NoCount, Order, Population, RateRule,
    StampShape, Zone, stamp,
};

use crate::site::{FIRN, HOUR, Ran, Site, eventually, text};

const ONLY_INCIDENTS: &str = "enabled_objects = 'incidents'";
const NO_COUNTS: [NoCount; 3] = [NoCount::ScannedRows, NoCount::HeaderAbsent, NoCount::Ignored];

fn edit_all(site: &Site) {
    let now = site.instance.now();
    site.instance
        .ids("incident", Order::SysId)
        .iter()
        .for_each(|id| site.instance.update_at("incident", id, &[], now));
}
