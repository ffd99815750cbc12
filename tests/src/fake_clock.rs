//! A system clock that a test can step, for the programs that are started with libfaketime.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

use crate::setup::service;

pub struct FakeClock(TempDir);

impl Default for FakeClock {
    fn default() -> Self {
        let clock = Self(TempDir::new().unwrap());
        fs::set_permissions(&clock.0, Permissions::from_mode(0o755)).unwrap();
        clock.step("+0");
        clock
    }
}

impl FakeClock {
    /// The environment in which a program goes by this clock. Its timers stay on the real one.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        vec![
            ("LD_PRELOAD", service("STATLEDGER_TEST_LIBFAKETIME")),
            ("FAKETIME_TIMESTAMP_FILE", self.0.path().join("offset").display().to_string()),
            ("FAKETIME_NO_CACHE", "1".into()),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
        ]
    }

    /// Sets how far it is from the real time, such as `+365d`.
    pub fn step(&self, offset: &str) {
        // Renamed into place, so that no reader finds it empty.
        let draft = self.0.path().join("draft");
        fs::write(&draft, offset).unwrap();
        fs::set_permissions(&draft, Permissions::from_mode(0o644)).unwrap();
        fs::rename(draft, self.0.path().join("offset")).unwrap();
    }
}
