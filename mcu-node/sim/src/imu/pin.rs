//! The INT1 pin.

use core::convert::Infallible;
use core::future::poll_fn;
use core::task::Poll;

use embedded_hal::digital::ErrorType;
use embedded_hal_async::digital::Wait;

use super::ImuModel;

/// The INT1 pin of an [`ImuModel`]. One task at a time may wait on it.
pub struct InterruptPin {
    model: ImuModel,
}

impl InterruptPin {
    pub(super) fn new(model: ImuModel) -> Self {
        Self { model }
    }

    async fn level(&self, high: bool) -> Result<(), Infallible> {
        poll_fn(|context| {
            let mut device = self.model.device();
            if device.chip.pin_is_high() == high {
                device.unwatch_pin();
                return Poll::Ready(Ok(()));
            }
            let next_change = device.watch_pin(context.waker());
            drop(device);
            if let Some(at) = next_change {
                self.model.clock.wake_at(at, context.waker());
            }
            Poll::Pending
        })
        .await
    }
}

impl ErrorType for InterruptPin {
    type Error = Infallible;
}

impl Wait for InterruptPin {
    async fn wait_for_high(&mut self) -> Result<(), Infallible> {
        self.level(true).await
    }

    async fn wait_for_low(&mut self) -> Result<(), Infallible> {
        self.level(false).await
    }

    async fn wait_for_rising_edge(&mut self) -> Result<(), Infallible> {
        self.level(false).await?;
        self.level(true).await
    }

    async fn wait_for_falling_edge(&mut self) -> Result<(), Infallible> {
        self.level(true).await?;
        self.level(false).await
    }

    async fn wait_for_any_edge(&mut self) -> Result<(), Infallible> {
        let high = self.model.device().chip.pin_is_high();
        self.level(!high).await
    }
}
