//! A streaming reader of PX4 ULog files.
