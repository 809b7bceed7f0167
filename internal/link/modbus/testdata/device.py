"""A Modbus device on pymodbus, with faults on request. Its one argument is "tcp" or "rtu".

It prints its URL. It then reads JSON requests, one a line, and answers each with its registers:

    {"set": {"13022": 570}}       stores registers
    {"drop": 2}                   sends no reply to the next two requests
    {"late": [0.3, 0.1]}          answers the next two requests after so many seconds
    {"exceptions": [6, 4]}        answers the next two requests with these exception codes
"""

import asyncio
import json
import os
import sys
import threading
import time
import tty
from typing import Any

from pymodbus.constants import ExcCodes
from pymodbus.datastore import ModbusBaseDeviceContext, ModbusServerContext
from pymodbus.server import ModbusSerialServer, ModbusTcpServer


class Device(ModbusBaseDeviceContext):
    def __init__(self) -> None:
        self.registers: dict[int, int] = {}
        self.drop = 0
        self.late: list[float] = []
        self.exceptions: list[int] = []

    def refusal(self, address: int, count: int) -> ExcCodes | None:
        if self.exceptions:
            return ExcCodes(self.exceptions.pop(0))
        if any(address + i not in self.registers for i in range(count)):
            return ExcCodes.ILLEGAL_ADDRESS
        return None

    def getValues(self, func_code: int, address: int, count: int = 1) -> list[int] | ExcCodes:  # noqa: N802
        return self.refusal(address, count) or [self.registers[address + i] for i in range(count)]

    def setValues(self, func_code: int, address: int, values: list[int] | list[bool]) -> ExcCodes | None:  # noqa: N802
        refusal = self.refusal(address, len(values))
        if not refusal:
            self.registers.update(enumerate(values, address))
        return refusal

    def disturb(self, sending: bool, packet: bytes) -> bytes:
        if sending and self.drop:
            self.drop -= 1
            return b""
        if sending and self.late:
            time.sleep(self.late.pop(0))  # it blocks, as a slow device does
        return packet

    def obey(self, request: dict[str, Any]) -> dict[str, Any]:
        self.registers.update({int(address): word for address, word in request.get("set", {}).items()})
        self.drop += request.get("drop", 0)
        self.late += request.get("late", [])
        self.exceptions += request.get("exceptions", [])
        return {"registers": self.registers, "faults_left": self.drop + len(self.late) + len(self.exceptions)}


def copy(source: int, target: int) -> None:
    while True:
        os.write(target, os.read(source, 4096))


def null_modem() -> list[str]:
    """Returns two terminals, of which each receives what the other sends."""
    pairs = [os.openpty(), os.openpty()]
    for (source, terminal), (target, _) in zip(pairs, reversed(pairs), strict=True):
        tty.setraw(terminal)
        threading.Thread(target=copy, args=(source, target), daemon=True).start()
    return [os.ttyname(terminal) for _, terminal in pairs]


async def listen(device: Device, transport: str) -> str:
    context = ModbusServerContext(device)  # type: ignore[no-untyped-call]
    if transport == "rtu":
        ours, theirs = null_modem()
        serial = ModbusSerialServer(context, port=ours, baudrate=115200, trace_packet=device.disturb)
        await serial.serve_forever(background=True)
        return f"rtu://{theirs}"
    tcp: Any = ModbusTcpServer(context, address=("127.0.0.1", 0), trace_packet=device.disturb)
    await tcp.serve_forever(background=True)
    return f"tcp://127.0.0.1:{tcp.transport.sockets[0].getsockname()[1]}"


async def main() -> None:
    device = Device()
    print(json.dumps(await listen(device, sys.argv[1])), flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        print(json.dumps(device.obey(json.loads(line))), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
