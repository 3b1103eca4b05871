//! Chooses the numbers of a message that become curves.

use anyhow::{Result, bail, ensure};
use orbus_host::schema::values::{Cell, declared_fields, for_each_cell, number};
use orbus_host::schema::{Kind, Scalar, Schema};

/// How many curves can be told apart by colour.
pub const MAX_CURVES: usize = 12;
/// How many scales are shown unasked.
const DEFAULT_GROUPS: usize = 3;

/// One number in a sample.
#[derive(Clone)]
pub struct Number {
    /// Such as `wheels[1].speed`, safe for a terminal.
    pub path: String,
    pub unit: String,
    pub scalar: Scalar,
    cell: Cell,
}

impl Number {
    /// NaN if its vector is too short to hold it.
    pub fn read(&self, sample: &[u8]) -> f64 {
        if self.cell.is_in(sample) { number(self.scalar, &sample[self.cell.offset..]) } else { f64::NAN }
    }

    /// Numbers of one group share a scale: those of one unit, or without one, an array's items or a vector's axes.
    pub fn group(&self) -> (&str, &str) {
        let stem = match self.path.strip_suffix(']').and_then(|item| item.rsplit_once('[')) {
            Some((array, _)) => array,
            None => self.path.strip_suffix(['x', 'y', 'z', 'w']).unwrap_or(&self.path),
        };
        (&self.unit, if self.unit.is_empty() { stem } else { "" })
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar, Scalar::F32 | Scalar::F64)
    }

    /// Whether it seems measured, unlike an id, a counter or a flag.
    fn is_quantity(&self) -> bool {
        self.is_float() || !self.unit.is_empty()
    }

    /// `q.0` is `q[0]` too, as shells make patterns of brackets.
    fn is_part_of(&self, name: &str) -> bool {
        let dotted = |path: &str| path.replace('[', ".").replace(']', "") + ".";
        dotted(&self.path).starts_with(&dotted(name))
    }
}

/// The first `MAX_CURVES` numbers that are as wanted, and how many are.
fn find(schema: Schema, mut is_wanted: impl FnMut(&Number) -> bool) -> (Vec<Number>, usize) {
    let (mut found, mut count) = (Vec::new(), 0);
    for_each_cell(schema, |cell, ty| {
        let (Kind::Scalar(scalar) | Kind::Enum(scalar, _)) = ty.kind() else { return };
        let [path, unit] = [&cell.path, &cell.unit].map(|text| text.escape_debug().to_string());
        let number = Number { path, unit, scalar, cell };
        if scalar != Scalar::Char && is_wanted(&number) {
            count += 1;
            found.extend((count <= MAX_CURVES).then_some(number));
        }
    });
    (found, count)
}

fn is_value(number: &Number) -> bool {
    number.scalar != Scalar::Time
}

fn defaults(schema: Schema) -> Result<(Vec<Number>, usize)> {
    let (values, count) = find(schema, is_value);
    ensure!(count > 0, "it has no numbers but times: `orbus listen` prints it");
    let (quantities, _) = find(schema, |number| is_value(number) && number.is_quantity());
    let (candidates, mut groups) = (if quantities.is_empty() { values } else { quantities }, Vec::new());
    for group in candidates.iter().map(Number::group) {
        if groups.len() < DEFAULT_GROUPS && !groups.contains(&group) {
            groups.push(group);
        }
    }
    let chosen: Vec<_> = candidates.iter().filter(|number| groups.contains(&number.group())).cloned().collect();
    let left_out = count - chosen.len();
    Ok((chosen, left_out))
}

/// The numbers that `names` mean, or a choice if there are none, and how many are left out.
pub fn choose(schema: Schema, names: &[String]) -> Result<(Vec<Number>, usize)> {
    if names.is_empty() {
        return defaults(schema);
    }
    if let Some(unknown) = names.iter().find(|name| find(schema, |number| number.is_part_of(name)).1 == 0) {
        let fields = declared_fields(schema.root()).into_iter().map(|field| field.name().escape_debug().to_string());
        bail!("it has no number `{}`: its fields are {}", unknown.escape_debug(), Vec::from_iter(fields).join(", "));
    }
    let (chosen, count) = find(schema, |number| names.iter().any(|name| number.is_part_of(name)));
    Ok((chosen, count.saturating_sub(MAX_CURVES)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use orbus_host::{Field, Message, heapless};

    #[derive(Field, Default)]
    struct Wheel {
        #[orbus(unit = "rad/s")]
        speed: i16,
        slips: bool,
    }

    #[derive(Message, Default)]
    struct Rover {
        timestamp: u64,
        id: u32,
        name: heapless::String<8>,
        vx: f32,
        vy: f64,
        q: [f32; 2],
        wheels: heapless::Vec<Wheel, 2>,
        mass: f32,
        scan: [u8; 30],
    }

    fn chosen(names: &[&str]) -> Result<(Vec<Number>, usize)> {
        choose(Schema::parsed_before(Rover::SCHEMA), &Vec::from_iter(names.iter().map(ToString::to_string)))
    }

    #[test]
    fn the_default_is_the_first_quantities_on_three_scales() {
        let (numbers, left_out) = chosen(&[]).unwrap();
        let paths: Vec<_> = numbers.iter().map(|number| &*number.path).collect();
        assert_eq!(paths, ["vx", "vy", "q[0]", "q[1]", "wheels[0].speed", "wheels[1].speed"]);
        assert_eq!(left_out, 34);
    }

    #[test]
    fn named_fields_are_read_wherever_they_lie() {
        let wheels = [Wheel { speed: -3, slips: true }].into();
        let sample = Rover { id: 7, q: [0.0, 0.5], wheels, ..Rover::default() }.to_bytes();
        let (numbers, _) = chosen(&["id", "q.1", "wheels[0]", "wheels.1.speed"]).unwrap();
        let values: Vec<_> = numbers.iter().map(|number| number.read(sample.as_ref())).collect();
        assert_eq!(format!("{values:?}"), "[7.0, 0.5, -3.0, 1.0, NaN]");
        assert_eq!(chosen(&["scan"]).unwrap().1, 30 - MAX_CURVES);
        assert!(["name", "v", "q.2", ""].iter().all(|name| chosen(&[name]).is_err()));
    }
}
