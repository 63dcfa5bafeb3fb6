"""Mounts a FUSE filesystem that starts, and then answers nothing. Each request is noted in a file."""

import ctypes
import os
import struct
import sys

point, log = sys.argv[1:]
device = os.open("/dev/fuse", os.O_RDWR)
options = f"fd={device},rootmode=40000,user_id=0,group_id=0".encode()
assert ctypes.CDLL(None).mount(b"dead", point.encode(), b"fuse.dead", 0, options) == 0
unique = struct.unpack_from("8xQ", os.read(device, 1 << 20))[0]
os.write(device, struct.pack("IiQ4I2HI", 40, 0, unique, 7, 22, 0, 0, 0, 0, 4096))
open(log, "w").close()
while True:
    opcode, unique = struct.unpack_from("4xIQ", request := os.read(device, 1 << 20))
    with open(log, "a") as file:
        print(opcode, file=file)
    if opcode == 36:  # an interrupt, which lets the process that was killed go
        os.write(device, struct.pack("IiQ", 16, -4, struct.unpack_from("40xQ", request)[0]))
