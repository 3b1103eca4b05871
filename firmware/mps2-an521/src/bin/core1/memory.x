/* Core 0 starts this image at the origin of FLASH: see CORE1_VECTORS. */
MEMORY {
  FLASH : ORIGIN = 0x10080000, LENGTH = 512K
  RAM   : ORIGIN = 0x38020000, LENGTH = 128K
}
