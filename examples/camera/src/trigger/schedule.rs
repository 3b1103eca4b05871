//! Decides when the shutter goes active and when it rests. It does no I/O, and all times are in microseconds.

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Time,
    Distance,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shot {
    Counted,
    /// It has no number, and is not published.
    Test,
}

/// Rolls the camera's mount to the next of several angles between shots.
#[derive(Clone, Copy)]
pub struct Oblique {
    pub positions: u16,
    /// In degrees, to either side.
    pub widest_roll: f32,
    pub pitch: f32,
    pub min_interval: u64,
    /// The position of the next shot.
    pub next: u16,
    pub is_aimed: bool,
}

pub struct Schedule {
    pub mode: Mode,
    pub is_enabled: bool,
    pub is_paused: bool,
    pub interval: u64,
    /// In metres.
    pub distance: f32,
    pub activation: u64,
    pub min_interval: u64,
    /// How long the shutter's output must stay at either level.
    pub shortest_level: u64,
    pub oblique: Option<Oblique>,
    /// A single shot that waits for the camera.
    pub owed: Option<Shot>,
    pub seq: u32,
    /// When the shot in progress is to end.
    pub release_at: Option<u64>,
    pub past: Past,
}

#[derive(Default)]
pub struct Past {
    pub shot_at: Option<u64>,
    released_at: Option<u64>,
    /// By time: when the next shot is, once there has been a first.
    due: Option<u64>,
    /// By distance: the place of the last shot, and the present one.
    shot_from: Option<[f32; 2]>,
    place: Option<[f32; 2]>,
    /// Whether a shot has been taken since the series began, if only before any place was known.
    has_begun: bool,
}

impl Schedule {
    pub fn runs_by(&self, mode: Mode) -> bool {
        self.is_enabled && !self.is_paused && self.mode == mode
    }

    /// Has the next series begin afresh, if this one is over.
    pub fn settle(&mut self) {
        if !self.runs_by(Mode::Time) {
            self.past.due = None;
        }
        if !self.runs_by(Mode::Distance) {
            (self.past.shot_from, self.past.place, self.past.has_begun) = (None, None, false);
        }
    }

    /// A command may lengthen the camera's minimum interval, but never shortens it.
    pub fn least_interval(&self) -> u64 {
        self.oblique.map_or(0, |oblique| oblique.min_interval).max(self.min_interval)
    }

    /// The interval that the camera and its output allow.
    pub fn real_interval(&self) -> u64 {
        self.interval.max(self.least_interval()).max(2 * self.shortest_level)
    }

    pub fn move_to(&mut self, place: Option<[f32; 2]>) {
        self.past.place = place;
        // An oblique series has no shot at its start, as the mount needs the first stretch to reach its angle.
        if self.past.has_begun || self.oblique.is_some() {
            self.past.shot_from = self.past.shot_from.or(place);
        }
    }

    fn has_gone(&self, metres: f32) -> bool {
        let is_far =
            |[x, y]: [f32; 2], [x0, y0]: [f32; 2]| (x - x0) * (x - x0) + (y - y0) * (y - y0) >= metres * metres;
        self.past.place.is_some_and(|place| self.past.shot_from.is_none_or(|from| is_far(place, from)))
    }

    /// When the series wants its next shot.
    fn series_due(&self) -> Option<u64> {
        match self.mode {
            _ if !self.runs_by(self.mode) => None,
            Mode::Time => Some(self.past.due.unwrap_or(0)),
            Mode::Distance => self.has_gone(self.distance).then_some(0),
        }
    }

    /// When the output is next to change, as far as is known.
    pub fn next_change(&self) -> Option<u64> {
        let after = |event: Option<u64>, time: u64| event.map_or(0, |event| event + time);
        let Past { shot_at, released_at, .. } = self.past;
        let ready_at = after(shot_at, self.least_interval()).max(after(released_at, self.shortest_level));
        self.release_at.or_else(|| Some(if self.owed.is_some() { 0 } else { self.series_due()? }.max(ready_at)))
    }

    pub fn note_release(&mut self, now: u64) {
        (self.release_at, self.past.released_at) = (None, Some(now));
    }

    /// The output has gone active, because [`Schedule::next_change`] said so. Returns the shot's number, if it has one.
    pub fn note_shot(&mut self, now: u64) -> Option<u32> {
        let (shot, mut release_at) = (self.owed.take().unwrap_or(Shot::Counted), now + self.activation);
        if let Some(due) = self.series_due().filter(|due| *due <= now && shot == Shot::Counted) {
            let interval = self.real_interval();
            let is_on_time = self.past.due.is_some() && now - due < interval / 2;
            let next = if is_on_time { due } else { now } + interval;
            if self.mode == Mode::Time {
                // Without a rest before the next shot, the camera would see one long press.
                release_at = release_at.min(next - self.shortest_level);
            }
            (self.past.due, self.past.shot_from) = (Some(next), self.past.place);
            if let Some(oblique) = &mut self.oblique {
                (oblique.next, oblique.is_aimed) = ((oblique.next + 1) % oblique.positions, false);
            }
        }
        self.past.has_begun |= shot == Shot::Counted;
        self.settle();
        self.release_at = Some(release_at.max(now + self.shortest_level));
        self.past.shot_at = Some(now);
        (shot == Shot::Counted).then(|| {
            let next = self.seq.wrapping_add(1);
            core::mem::replace(&mut self.seq, next)
        })
    }

    /// The pitch and roll that the mount is to take now. It waits for half the distance, as an exposure may be late.
    pub fn take_aim(&mut self) -> Option<(f32, f32)> {
        let may_turn = self.past.shot_from.is_none() || self.has_gone(self.distance / 2.0);
        let oblique = self.oblique.as_mut().filter(|oblique| may_turn && !oblique.is_aimed)?;
        oblique.is_aimed = true;
        let share = f32::from(oblique.next) / f32::from(oblique.positions - 1);
        Some((oblique.pitch, oblique.widest_roll * (2.0 * share - 1.0)))
    }
}
