//! Times Zenoh gateways beside Zenoh alone.

use crate::shell::{Result, Run};
use crate::test_zenoh::gateway_cargo;

pub fn measure() -> Result<Vec<(String, f64)>> {
    super::parse_figures(&gateway_cargo(&["bench", "--bench=beside_zenoh"]).read()?)
}
