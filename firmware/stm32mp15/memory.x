/* The M4 has no flash. Linux loads all of this into the regions `retram` and `mcuram2` of its device tree. */
MEMORY {
  BOOT  : ORIGIN = 0x00000000, LENGTH = 8
  FLASH : ORIGIN = 0x10000000, LENGTH = 160K
  RAM   : ORIGIN = 0x10028000, LENGTH = 95K
  TABLE : ORIGIN = 0x1003fc00, LENGTH = 1K
}

SECTIONS {
  /* The core starts from address 0. Its first instructions move the vector table to FLASH. */
  .boot : { LONG(ORIGIN(RAM) + LENGTH(RAM)); LONG(Reset | 1); } > BOOT

  /* Apart from .data, which the start-up code would copy over what Linux has written here. */
  .resource_table : { KEEP(*(.resource_table)); } > TABLE
} INSERT BEFORE .vector_table;
