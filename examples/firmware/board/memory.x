/* Arm's MPS2 AN386, as QEMU models it. It has 4 MiB of each; the rig takes what a large Cortex-M4 has. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 1024K
  RAM : ORIGIN = 0x20000000, LENGTH = 640K
}
