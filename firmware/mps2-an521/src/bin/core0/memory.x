/* The secure aliases. Core 1 has the next 512K of flash and 128K of RAM, and the rings come after that. */
MEMORY {
  FLASH : ORIGIN = 0x10000000, LENGTH = 512K
  RAM   : ORIGIN = 0x38000000, LENGTH = 128K
}
