//! orbus for firmware: the static bus, links, sensors and IMU drivers.
