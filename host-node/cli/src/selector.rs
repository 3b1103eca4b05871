//! Topics as users name them: `sensor_accel`, `sensor_accel1` and `left/sensor_accel`.

use orbus_core::link::{is_topic_name, split_address};
use orbus_host::{Bus, Error, Instance, MAX_INSTANCES, NodeName, Retention};
use std::collections::HashMap;
use std::str::FromStr;
use std::time::{Duration, Instant};

/// How long links may take to bring a topic that is addressed to a node, which they do only when asked.
pub const ADDRESSING_TIME: Duration = Duration::from_millis(300);

/// One way to read a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Meaning {
    pub topic: String,
    /// `None` is every instance.
    pub instance: Option<u8>,
}

impl Meaning {
    pub fn covers(&self, topic: &str, instance: u8) -> bool {
        self.topic == topic && self.instance.is_none_or(|own| own == instance)
    }

    /// The same, as the bus has it: what is addressed to this machine is there under its plain name.
    pub fn on(&self, bus: &Bus) -> Result<Self, Error> {
        Ok(Self { topic: self.topic_on(&bus.node_name()?).into(), instance: self.instance })
    }

    fn topic_on(&self, here: &str) -> &str {
        match split_address(&self.topic) {
            (Some(node), topic) if node == here => topic,
            _ => &self.topic,
        }
    }
}

/// The instances that have a publisher, or a sample that outlives it, at one moment.
pub struct Live {
    here: NodeName,
    instances: HashMap<String, Vec<u8>>,
}

impl Live {
    pub fn on(bus: &Bus) -> Result<Self, Error> {
        let mut instances = HashMap::<_, Vec<_>>::new();
        bus.for_each_instance(|Instance { topic, instance, state, settings, .. }| {
            if state.publishers > 0 || (settings.retention == Retention::Always && state.generation > 0) {
                instances.entry(topic.to_owned()).or_default().push(instance);
            }
        })?;
        Ok(Self { here: bus.node_name()?, instances })
    }

    pub fn instances(&self, meaning: &Meaning) -> impl Iterator<Item = u8> {
        let instances = self.instances.get(meaning.topic_on(&self.here)).into_iter().flatten().copied();
        instances.filter(|instance| meaning.covers(&meaning.topic, *instance))
    }
}

/// A name that may end in an instance's number. Only the bus can tell `sensor_pm25` from `sensor_accel1`.
#[derive(Clone, Debug)]
pub struct Selector {
    pub name: String,
    /// The likeliest first, which is the name as it stands.
    pub meanings: Vec<Meaning>,
}

impl Selector {
    /// That instance of that topic and nothing else, if both are valid.
    pub fn of_instance(topic: &str, instance: u8) -> Option<Self> {
        let meanings = vec![Meaning { topic: topic.into(), instance: Some(instance) }];
        (is_topic_name(topic) && instance < MAX_INSTANCES).then(|| Self { name: topic.into(), meanings })
    }

    /// What it means as a topic that nobody knows yet: as in uORB, a last digit is the instance.
    pub fn meaning_if_new(&self) -> &Meaning {
        self.meanings.iter().find(|meaning| meaning.instance.is_some()).unwrap_or(&self.meanings[0])
    }

    /// Keeps only the likeliest meaning that is published. Returns false, and keeps all, if none is.
    pub fn settle(&mut self, bus: &Bus) -> Result<bool, Error> {
        Ok(self.settle_among(&Live::on(bus)?))
    }

    /// [`Selector::settle`] for many selectors with one look at the bus.
    pub fn settle_among(&mut self, live: &Live) -> bool {
        let published = self.meanings.iter().find(|meaning| live.instances(meaning).next().is_some()).cloned();
        published.map(|meaning| self.meanings = vec![meaning]).is_some()
    }

    /// The end of a message that says that it is not on the bus: "; did you mean …?", or nothing.
    pub fn suggestion(&self, bus: &Bus) -> Result<String, Error> {
        let mut topics = Vec::new();
        bus.for_each_instance(|found| topics.extend(found.origin.map(|_| found.topic.to_owned())))?;
        Ok(self.suggestion_among(topics.iter().map(String::as_str).filter(|topic| !is_hidden(topic))))
    }

    /// Says that it is not on the bus.
    pub fn absence(&self, bus: &Bus) -> Result<String, Error> {
        Ok(format!("there is no topic `{}` on the bus {}{}", self.name, bus.folder().display(), self.suggestion(bus)?))
    }

    /// [`Selector::suggestion`] for topics from elsewhere, such as a file.
    pub fn suggestion_among<'a>(&self, topics: impl IntoIterator<Item = &'a str>) -> String {
        let (node, typed) = split_address(&self.name);
        let topics: Vec<_> = topics.into_iter().map(|topic| split_address(topic).1).collect();
        // A name that is right, but has no publisher just now, is no slip.
        if self.meanings.iter().any(|meaning| topics.contains(&split_address(&meaning.topic).1)) {
            return String::new();
        }
        let typed = typed.to_lowercase();
        let rank = |topic: &'a str| {
            let slips = strsim::damerau_levenshtein(&typed, &topic.to_lowercase());
            (slips <= typed.len().div_ceil(4) || (typed.len() > 2 && topic.contains(&typed))).then_some((slips, topic))
        };
        let address = node.map(|node| format!("{node}/")).unwrap_or_default();
        let nearest = topics.into_iter().filter_map(rank).min();
        nearest.map(|(_, topic)| format!("; did you mean `{address}{}`?", topic.escape_debug())).unwrap_or_default()
    }

    /// Its meanings as the bus has them, for a command that looks once and does not subscribe.
    pub fn look_up(&mut self, bus: &Bus) -> Result<Vec<Meaning>, Error> {
        if !self.settle(bus)? && self.name.contains('/') {
            // Links bring an addressed topic once its name is on the bus, which observing it sees to.
            let observe = |meaning: &Meaning| bus.observe(&meaning.topic, meaning.instance.unwrap_or(0));
            let _observers = self.meanings.iter().map(observe).collect::<Result<Vec<_>, _>>()?;
            let started = Instant::now();
            while !self.settle(bus)? && started.elapsed() < ADDRESSING_TIME {
                std::thread::sleep(ADDRESSING_TIME / 20);
            }
        }
        self.meanings.iter().map(|meaning| meaning.on(bus)).collect()
    }
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let numbered = |digits: usize| {
            let (topic, number) = name.split_at_checked(name.len().checked_sub(digits)?)?;
            let instance: u8 = number.parse().ok().filter(|instance| *instance < MAX_INSTANCES)?;
            (instance.to_string() == number).then_some((topic, Some(instance)))
        };
        let meanings: Vec<_> = [Some((name, None)), numbered(1), numbered(2)]
            .into_iter()
            .flatten()
            .filter(|(topic, _)| is_topic_name(topic))
            .map(|(topic, instance)| Meaning { topic: topic.into(), instance })
            .collect();
        if meanings.is_empty() {
            Err(Error::BadName { name: name.into() })
        } else {
            Ok(Self { name: name.into(), meanings })
        }
    }
}

/// Whether a topic is the bus's own business, and so is shown only to those who name it.
pub fn is_hidden(topic: &str) -> bool {
    split_address(topic).1.starts_with('_')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meanings(name: &str) -> Vec<String> {
        let show = |meaning: &Meaning| format!("{} {:?}", meaning.topic, meaning.instance);
        name.parse::<Selector>().unwrap().meanings.iter().map(show).collect()
    }

    #[test]
    fn trailing_digits_may_be_an_instance() {
        assert_eq!(meanings("left/accel"), ["left/accel None"]);
        assert_eq!(meanings("pm25"), ["pm25 None", "pm2 Some(5)", "pm Some(25)"]);
        assert_eq!(meanings("adc01"), ["adc01 None", "adc0 Some(1)"]);
        assert_eq!(meanings("adc64"), ["adc64 None", "adc6 Some(4)"]);
        assert_eq!(meanings("7"), ["7 None"]);
    }

    #[test]
    fn only_a_near_miss_gets_a_suggestion() {
        let suggest =
            |name: &str| name.parse::<Selector>().unwrap().suggestion_among(["sensor_accel", "sensor_gyro", "battery"]);
        for name in ["sensor_acel", "Sensor_Accel", "snesor_accle1", "accel"] {
            assert_eq!(suggest(name), "; did you mean `sensor_accel`?");
        }
        assert_eq!(suggest("left/batery"), "; did you mean `left/battery`?");
        assert_eq!(["motor", "sensor_accel", "sensor_accel1", "left/battery"].map(suggest), [""; 4]);
    }
}
