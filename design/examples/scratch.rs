use statledger_design::*;
fn main() {
    let a: Vec<String> = std::env::args().collect();
    let read = |p: &str| statledger_shared::file::parse(&std::fs::read_to_string(p).unwrap()).unwrap();
    match &*a[1] {
        "check" => for p in &a[2..] { let t = std::time::Instant::now(); let r = review(read(p)); println!("{p} {:?} partial={} {:#?}", t.elapsed(), r.is_partial, r.warnings); },
        "odds" => println!("{}", odds(&read(&a[2]), &a[3], &[], 1).unwrap()),
        _ => {
            let e = read(&a[2]);
            let plan = Plan { population: Population::parse(DEFAULT_PLAYERS, &[]).unwrap(), start: DEFAULT_START, days: 30, seed: 1, threads: 2 };
            let old = a.get(4).map(|p| Box::new(Comparison { file: p.clone(), report: simulate(&read(p), &plan, &|_| ()).unwrap(), old: None }));
            let c = Comparison { file: a[2].clone(), report: simulate(&e, &plan, &|_| ()).unwrap(), old };
            println!("{c}");
            if let Some(p) = a.get(3) { std::fs::write(p, c.to_html()).unwrap(); }
        }
    }
}
