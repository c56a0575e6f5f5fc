//! Late commits, other clocks and other zones.

use super::*;

#[test]
fn a_commit_fifteen_minutes_after_its_stamp_is_found_however_late_the_next_sync() {
    let site = Site::incidents(20, "");
    site.sync_exactly();
    let stamped = site.instance.now() - 15 * 60;
    site.instance.insert("incident", &[("sys_updated_on", &stamp(stamped))]);
    site.instance.update_at("incident", &site.incident(0), &[], stamped);
    site.instance.configure(|settings| settings.clock_offset = 10 * HOUR);
    assert!(!site.sync_exactly().err.contains("reconciled"));
}

#[test]
fn the_instances_clock_and_zone_are_measured() {
    for (skew, offset) in [(5 * HOUR, 0), (-7 * HOUR, -8 * HOUR), (0, 5 * HOUR + 2700), (0, 14 * HOUR)] {
        let clock =
            move || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64 + skew * 1000;
        let site = Site::around(Instance::with_clock(&Population::default(), clock), "page_size = 7");
        site.instance.configure(|settings| {
            (settings.query_zone, settings.display_zone) = (Zone::fixed(offset), Zone::fixed(2 * HOUR));
            (settings.date_format, settings.time_format) = ("%d.%m.%Y".into(), "%-I:%M %p".into());
        });
        let since = stamp(site.instance.now() - 100 * HOUR);
        site.ok(&format!("sync --since {}", since.replace(' ', "T")));
        assert_eq!(
            site.copy("incident").len(),
            site.instance.find("incident", &format!("sys_updated_on>={since}")).len()
        );
        assert!(!site.ok("test").out.contains("GMT"));
        site.sync_exactly();
        edit_all(&site);
        site.sync_exactly();
        site.instance.configure(|settings| settings.query_zone = Zone::fixed(-3 * HOUR));
        edit_all(&site);
        site.sync_exactly();
    }
}

#[test]
fn a_zone_that_is_utc_only_in_this_season_loses_nothing() {
    let site = Site::incidents(6000, "");
    let summer_ended = site.instance.now() - 24 * HOUR;
    site.instance.configure(|settings| settings.query_zone = Zone::fixed(HOUR).changing_at(summer_ended, 0));
    for since in ["2d", "20d"] {
        site.ok(&format!("sync --since {since}"));
    }
    site.sync_exactly();
}

#[test]
fn rows_stamped_after_the_instances_clock_is_set_back_are_found() {
    let site = Site::incidents(10, "");
    site.instance.configure(|settings| settings.clock_offset = 3 * HOUR);
    site.sync_exactly();
    site.instance.configure(|settings| settings.clock_offset = 0);
    site.instance.insert("incident", &[("sys_updated_on", &stamp(site.instance.now() - 15 * 60))]);
    site.sync_exactly();
}
