"""Decodes a survey's MAVLink stream with pymavlink, and holds it against the survey's recording.

usage: check.py FOLDER
"""

import sys
from pathlib import Path
from typing import Any

from mcap.reader import make_reader
from mcap_ros1.decoder import DecoderFactory
from pymavlink.dialects.v20 import common


def recorded(path: Path, topic: str) -> list[Any]:
    with path.open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        return [sample for *_, sample in reader.iter_decoded_messages(topics=[topic])]


def moments(samples: list[Any]) -> list[tuple[int, int]]:
    return [(sample.seq, sample.timestamp_utc) for sample in samples]


def main(folder: Path) -> None:
    # This parser raises on any byte that is no part of a sound message.
    messages = common.MAVLink(None).parse_buffer((folder / "camera.mavlink").read_bytes()) or []
    sent = [(shot.seq, shot.time_usec) for shot in messages if isinstance(shot, common.MAVLink_camera_trigger_message)]
    triggers = recorded(folder / "flight.mcap", "camera_trigger")
    shots = moments([sample for sample in triggers if not sample.feedback])
    exposures = moments([sample for sample in triggers if sample.feedback])
    geotags = moments(recorded(folder / "flight.mcap", "camera_capture"))

    if not sent or sent != shots or [seq for seq, _ in sent] != list(range(len(exposures))):
        sys.exit(f"MAVLink has {sent}, and the recording the shots {shots} and the exposures {exposures}")
    if geotags != exposures:
        sys.exit(f"the recording has the geotags {geotags} for the exposures {exposures}")
    print(f"pymavlink has decoded {len(messages)} messages, with a CAMERA_TRIGGER for each of {len(shots)} shots")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
