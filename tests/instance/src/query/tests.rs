use fastrand::Rng;

use super::{Scope, Window, parse, select};
use crate::schema::Table;
use crate::store::Row;
use crate::{Collation, Instance, Order, Population, Settings, stamp};

fn three_incidents() -> Instance {
    let instance = Instance::new(&Population::empty());
    instance.insert("sys_user", &[("sys_id", "boss"), ("name", "Bo")]);
    instance.insert("sys_user", &[("sys_id", "ada"), ("manager", "boss")]);
    for (class, sys_id, state, title, updated, caller) in [
        ("incident", "a", "1", "VPN down", "2024-01-02 00:00:00", "ada"),
        ("incident", "b", "2", "x^2", "", "boss"),
        ("u_major_incident", "c", "10", "Mail slow", "2024-01-01 00:00:00", ""),
    ] {
        let fields = ["sys_id", "state", "short_description", "sys_updated_on", "caller_id"];
        instance
            .insert(class, &Vec::from_iter(fields.into_iter().zip([sys_id, state, title, updated, caller])));
    }
    instance
}

#[test]
fn the_grammar_means_what_the_platform_means() {
    let instance = three_incidents();
    for (query, expected) in [
        ("", "abc"),
        ("state=1^ORstate=2^sys_id=b", "b"),
        ("state=1^NQstate=2^sys_id=c", "a"),
        ("state=1^NQstate=2^ORDERBYDESCsys_id", "ba"),
        ("state>2", "c"),
        ("state!=2", "ac"),
        ("stateIN10,1", "ac"),
        ("stateNOT IN10,1", "b"),
        ("stateBETWEEN2@10", "bc"),
        ("state==1", ""),
        ("short_description=vpn DOWN", "a"),
        ("short_description=x^^2", "b"),
        ("short_descriptionLIKEIL S", "c"),
        ("short_descriptionSTARTSWITHvpn^ORshort_descriptionENDSWITHSLOW", "ac"),
        ("caller_idISEMPTY", "c"),
        ("caller_id.manager.name=bo", "a"),
        ("sys_class_nameINSTANCEOFu_major_incident", "c"),
        ("sys_class_nameINSTANCEOFtask", "abc"),
        ("ORDERBYsys_updated_on", "bca"),
        ("sys_updated_on<2030-01-01 00:00:00", "ac"),
        ("sys_updated_on>2024-01-01T00:00:00Z", ""),
        ("sys_updated_on>javascript:gs.dateGenerate('2024-01-01','end')", "a"),
        ("no_such_field=1^state=2", "b"),
        ("u_bridge=x", "abc"),
        ("state=javascript:nonsense()", "abc"),
        ("state=1^no_such_field=1^ORstate=2", ""),
        ("state<10^EQ^state=1^ORDERBYDESCstate", "ba"),
    ] {
        assert_eq!(instance.find("incident", query).concat(), expected, "{query}");
    }
}

#[test]
fn punctuation_sorts_by_the_collation() {
    let instance = Instance::new(&Population::empty());
    for sys_id in ["B", "_", "a", "1", "-"] {
        instance.insert("problem", &[("sys_id", sys_id)]);
    }
    assert_eq!(instance.ids("problem", Order::SysId).concat(), "-_1aB");
    instance.set_collation(Collation::UnderscoreLast);
    assert_eq!(instance.ids("problem", Order::SysId).concat(), "-1aB_");
}

/// Few distinct characters and stamps, so that operands often hit rows and rows often tie.
fn random_value(rng: &mut Rng, field: &str) -> String {
    match field {
        "sys_id" => {
            (0..rng.u8(1..4)).filter_map(|_| rng.choice(['0', '9', 'a', 'F', 'f', '_', '-'])).collect()
        }
        "state" => rng.u8(1..4).to_string(),
        _ if rng.u8(..10) == 0 => String::new(),
        _ => stamp(rng.i64(0..6)),
    }
}

fn random_query(rng: &mut Rng) -> String {
    let pick = |rng: &mut Rng, items: &[&'static str]| items[rng.usize(..items.len())];
    let fields = ["sys_id", "sys_id", "sys_updated_on", "sys_updated_on", "state"];
    let operators =
        ["=", "!=", ">", ">=", "<", "<=", "IN", "NOT IN", "BETWEEN", "STARTSWITH", "LIKE", "ISEMPTY"];
    let mut query = String::new();
    for _ in 0..rng.u8(..5) {
        let joint = if query.is_empty() { "" } else { pick(rng, &["^", "^", "^OR", "^NQ"]) };
        let (field, operator) = (pick(rng, &fields), pick(rng, &operators));
        let values = [(); 3].map(|()| random_value(rng, field));
        let operand = match operator {
            "IN" | "NOT IN" => values.join(","),
            "BETWEEN" => values[..2].join("@"),
            _ => values[0].clone(),
        };
        query.extend([joint, field, operator, &operand]);
    }
    for _ in 0..rng.u8(..3) {
        query.extend([pick(rng, &["^ORDERBY", "^ORDERBYDESC"]), pick(rng, &fields)]);
    }
    query
}

fn random_instance(rng: &mut Rng) -> Instance {
    let instance = Instance::new(&Population::empty());
    for _ in 0..rng.u8(..150) {
        let [sys_id, updated, state] =
            ["sys_id", "sys_updated_on", "state"].map(|field| random_value(rng, field));
        if instance.find("task", &format!("sys_id={sys_id}")).is_empty() {
            let class = rng.choice(["incident", "incident", "u_major_incident", "problem"]).unwrap();
            instance.insert(class, &[("sys_id", &sys_id), ("sys_updated_on", &updated), ("state", &state)]);
        }
    }
    instance.set_collation(rng.choice([Collation::PunctuationFirst, Collation::UnderscoreLast]).unwrap());
    instance
}

#[test]
fn the_indexes_agree_with_checking_and_sorting_every_row() {
    let ids = |rows: &[&Row]| Vec::from_iter(rows.iter().map(|row| row.sys_id().to_owned()));
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let instance = random_instance(rng);
        let store = instance.state.store.read();
        let table = Table::known("incident");
        let scope = Scope { table, settings: &Settings::default(), collation: store.collation(), now: 0 };
        for _ in 0..200 {
            let encoded = random_query(rng);
            let query = parse(&encoded, &scope).unwrap();
            let window =
                Window { offset: rng.usize(..3) * 7, limit: rng.usize(..40), wants_total: rng.bool() };

            let mut all: Vec<&Row> = store.rows(table, Order::SysId).iter().map(|row| &**row).collect();
            all.retain(|row| query.matches(&store, row));
            all.sort_by(|left, right| query.compare(&store, left, right));
            let expected = &all[window.offset.min(all.len())..window.end().min(all.len())];

            let found = select(&store, table, &query, window);
            assert_eq!(ids(&found.rows), ids(expected), "seed {seed}: {encoded} {window:?}");
            assert_eq!(found.total, window.wants_total.then_some(all.len()), "seed {seed}: {encoded}");
        }
    }
}
