//! The answers to requests. Every payload is little-endian `f32`s in the topic's unit.

use embedded_hal_async::delay::DelayNs;
use orbus_core::{DeviceInfo, Payload, Refusal, Request, RequestKind};

use super::Imu;
use super::channel::{ACCEL, Channel, GYRO};
use super::chip::{Chip, Outcome};
use crate::sensor::Output;

/// Selects the narrowest range that reaches the payload's one `f32`, and replies with that range.
pub const SET_RANGE: RequestKind = RequestKind::Driver(0);

/// How long samples are left unused after a change of range.
pub const RANGE_SETTLE_MS: u32 = 10;

type Reply = Result<Payload, Refusal>;

impl<C: Chip, P, D: DelayNs> Imu<C, P, D> {
    pub(super) fn device_info(&self, topic: usize) -> DeviceInfo {
        let (channel, spec) = (self.channel(topic), C::SPEC);
        DeviceInfo {
            name: spec.name.try_into().unwrap_or_default(),
            vendor: spec.vendor.try_into().unwrap_or_default(),
            version: 1,
            power: spec.milliamps,
            max_range: channel.range(),
            resolution: channel.step(),
            min_delay: self.fastest.period_micros as i32,
            max_delay: spec.slowest_rate.period_micros as i32,
            fifo_reserved_event_count: spec.fifo_capacity,
            fifo_max_event_count: spec.fifo_capacity,
        }
    }

    /// An error, unlike a refusal, leaves the chip's state unknown.
    pub(super) async fn answer(&mut self, topic: usize, request: &Request, out: &mut impl Output) -> Outcome<C, Reply> {
        let channel = self.channel(topic);
        let (changed, reply) = match request.kind {
            RequestKind::SelfTest => {
                let passed = self.self_test(channel.kind, out).await?;
                return Ok(passed.then(Payload::new).ok_or(Refusal::Failed));
            }
            RequestKind::Calibrate if topic == GYRO => match self.measure_gyro_bias(out).await? {
                Some(bias) => (Channel { bias, ..channel }, payload_of(&bias)),
                None => return Ok(Err(Refusal::Failed)),
            },
            RequestKind::SetCalibration => match floats_in(request).and_then(|bias| channel.with_bias(bias)) {
                Some(changed) => (changed, Payload::new()),
                None => return Ok(Err(Refusal::Invalid)),
            },
            SET_RANGE => match floats_in(request).and_then(|[range]| channel.with_range(range)) {
                Some(changed) => (changed, payload_of(&[changed.range()])),
                None => return Ok(Err(Refusal::Invalid)),
            },
            _ => return Ok(Err(Refusal::Unsupported)),
        };
        self.replace_channel(changed, out).await?;
        Ok(Ok(reply))
    }

    fn channel(&self, topic: usize) -> Channel {
        if topic == ACCEL { self.accel } else { self.gyro }
    }

    /// Samples that were taken before the change are published as they were.
    async fn replace_channel(&mut self, new: Channel, out: &mut impl Output) -> Outcome<C> {
        self.drain(out).await?;
        let (accel, gyro) = new.kind.pick((new, self.gyro), (self.accel, new));
        if let Some(stream) = &self.stream
            && new.halvings != self.channel(new.kind.topic).halvings
        {
            // Packets do not say which range they are in, so those around the change are discarded.
            self.chip.set_sampling(stream.schedule.rate, [accel.halvings, gyro.halvings]).await?;
            self.delay.delay_ms(RANGE_SETTLE_MS).await;
            self.resume_stream(out).await?;
        }
        (self.accel, self.gyro) = (accel, gyro);
        new.state_scale(C::SPEC.temperature_step, out);
        Ok(())
    }
}

/// The payload, if it is exactly `N` floats.
fn floats_in<const N: usize>(request: &Request) -> Option<[f32; N]> {
    let (words, []) = request.payload.as_chunks() else {
        return None;
    };
    Some(<[[u8; 4]; N]>::try_from(words).ok()?.map(f32::from_le_bytes))
}

fn payload_of(values: &[f32]) -> Payload {
    let mut payload = Payload::new();
    for value in values {
        // Three floats always fit.
        let _ = payload.extend_from_slice(&value.to_le_bytes());
    }
    payload
}
