//! Lengths of time, on the command line and in the file.

use std::time::Duration;

use jiff::SignedDuration;

/// A bare number counts seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text
            .parse::<SignedDuration>()
            .ok()
            .and_then(|it| it.try_into().ok()),
    };
    let positive = duration.filter(|duration| !duration.is_zero());
    positive.ok_or_else(|| "give a time above zero, such as 500ms, 30s or 5m".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_type_them() {
        for (text, millis) in [
            ("2", 2000),
            ("0.5", 500),
            ("500ms", 500),
            ("1m 30s", 90_000),
        ] {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)));
        }
        for text in ["0", "-1s", "soon", "1e99", "nan"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
