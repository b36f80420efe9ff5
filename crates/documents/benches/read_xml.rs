//! Checks the files named on the command line, round after round, and prints how many a CPU second
//! gets through. `peers/fa3/speed.py` runs it beside lxml, and `peers/en16931_speed.py` beside Saxon.

use std::{error::Error, fs, hint::black_box, time::Duration};

use jiff::Timestamp;
use kwit_documents::read_xml;

const RUN_FOR: Duration = Duration::from_secs(1);

fn main() -> Result<(), Box<dyn Error>> {
    let paths = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let mut files = paths.map(fs::read).collect::<Result<Vec<_>, _>>()?;
    if files.is_empty() {
        files.push(include_bytes!("../../../examples/fa3/two-rates.xml").to_vec());
    }
    let now: Timestamp = "2027-01-01T00:00:00Z".parse()?;
    let (start, mut checked, mut valid) = (cpu_time()?, 0u32, 0u32);
    while cpu_time()? - start < RUN_FOR {
        for file in files.iter().cycle().take(files.len() * 20) {
            checked += 1;
            valid += u32::from(black_box(read_xml(file.clone(), None, now)).is_valid());
        }
    }
    let seconds = (cpu_time()? - start).as_secs_f64();
    println!(r#"{{"checked": {checked}, "valid": {valid}, "cpu_seconds": {seconds}}}"#);
    Ok(())
}

/// The time that this thread has spent on a core, which a busy machine does not inflate. Linux only.
fn cpu_time() -> Result<Duration, Box<dyn Error>> {
    let counters = fs::read_to_string("/proc/thread-self/schedstat")?;
    Ok(Duration::from_nanos(counters.split(' ').next().unwrap_or_default().parse()?))
}
