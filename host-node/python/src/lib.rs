//! The extension module of the Python package `orbus`. `docs/python.md` is the manual.

mod arguments;
mod arrays;
mod bus;
mod decode;
mod define;
mod encode;
mod errors;
mod inbox;
mod layout;
mod loss;
mod process;
mod publisher;
mod records;
mod request;
mod sample;
mod shared;
mod subscriber;
mod waiting;

#[pyo3::pymodule]
mod _orbus {
    #[pymodule_export]
    use crate::{
        bus::Bus, publisher::Publisher, request::Request, sample::Sample, subscriber::Subscriber, waiting::Wait,
    };
    use pyo3::prelude::*;

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        crate::process::count_forks(module.py())
    }
}
