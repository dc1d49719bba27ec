//! Rust's part in together/judge.py, which describes the requests.

use std::{env, error::Error, io};

fn main() -> Result<(), Box<dyn Error>> {
    let ids = sleet::Generator::open(&env::args().nth(1).ok_or("no options")?)?;
    for request in io::stdin().lines() {
        let request = request?;
        let (key, count) = request.split_once(' ').ok_or("no count")?;
        let mut reply = Vec::new();
        for _ in 0..count.parse()? {
            let id = match key {
                "-1" => ids.next_id_per_thread(),
                "0" => ids.next_id(),
                _ => ids.stream(key.parse()?).next_id(),
            };
            reply.push(id?.to_string());
        }
        println!("{}", reply.join(" "));
    }
    Ok(())
}
