"""A party of the chat between languages: `chat.py SPEAKER PARTIES COUNT` does what peer.rs's `chat` does."""

import sys
from collections import Counter

import orbus
from rig import PATIENCE

speaker, parties, count = map(int, sys.argv[1:])
bus = orbus.Bus()
subscriber = bus.subscribe("chat", on_loss="raise")
publisher = bus.advertise("chat", {"number": "u32", "speaker": "u32"}, queue=1024)
while publisher.state.subscribers < parties:
    publisher.state_change(PATIENCE)
for number in range(count):
    publisher.publish(speaker=speaker, number=number)
heard = Counter()
for _ in range(parties * count):
    sample = subscriber.recv(PATIENCE)
    assert sample.number == heard[sample.speaker]
    heard[sample.speaker] += 1
for pair in sorted(heard.items()):
    print(*pair)
