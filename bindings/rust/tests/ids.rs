use std::time::{Duration, UNIX_EPOCH};

use sleet::{ErrorKind, Form, Layout};

const ID: i64 = 890399407000784896;

#[test]
fn decode() {
    let layout = Layout::new("layout=discord").unwrap();
    let parts = layout.decode(175928847299117063).unwrap();
    assert_eq!(
        parts.time,
        UNIX_EPOCH + Duration::from_millis(1462015105796)
    );
    assert_eq!((parts.datacenter, parts.machine, parts.sequence), (1, 0, 7));
    assert!(layout
        .decode(-5)
        .unwrap_err()
        .to_string()
        .contains("-5 is negative"));
    assert!(Layout::new("layout=flickr")
        .unwrap_err()
        .to_string()
        .contains("layout=flickr"));
}

#[test]
fn range() {
    let layout = Layout::new("").unwrap();
    let day = UNIX_EPOCH + Duration::from_secs(1714435200); // 2024-04-30
    assert_eq!(
        layout.range(day..day + Duration::from_secs(86_400)),
        Ok(1785096727557046272..=1785459115422646271)
    );
    assert_eq!(
        layout.range(day - Duration::from_micros(999)..day + Duration::from_nanos(1)),
        Ok(1785096727557046272..=1785096727561240575)
    );
    let ages = Duration::from_secs(1 << 60);
    assert_eq!(layout.range(day - ages..day + ages), Ok(0..=i64::MAX));
    assert_eq!(
        layout.range(day..day).unwrap_err().kind(),
        ErrorKind::Invalid
    );
}

#[test]
fn text() {
    for (form, text) in [
        (Form::Decimal, "890399407000784896"),
        (Form::Padded, "0890399407000784896"),
        (Form::Hex, "0c5b558b0a801000"),
        (Form::Base32, "0RPTNHC580400"),
        (Form::Base58, "34SPuz68Ly9"),
        (Form::Base62, "13m2OsZ9vzk"),
        (Form::ZBase32, "as4itcfeyryy"),
    ] {
        assert_eq!(sleet::format(ID, form).unwrap(), text);
        assert_eq!(sleet::format_into(ID, form, &mut [0; 20]), Ok(text));
        assert_eq!(sleet::parse(text, form), Ok(ID));
    }
    for text in ["", "12\u{0}3", "1e9", "9223372036854775808"] {
        assert_eq!(
            sleet::parse(text, Form::Decimal).unwrap_err().kind(),
            ErrorKind::Invalid
        );
    }
    assert!(sleet::format(-1, Form::Hex).is_err());
}

#[test]
fn shards() {
    assert_eq!(sleet::shard(ID, 1000), Ok(651));
    for (id, shards) in [(ID, 0), (ID, 1 << 31), (-1, 8)] {
        assert_eq!(
            sleet::shard(id, shards).unwrap_err().kind(),
            ErrorKind::Invalid
        );
    }
}
