"""Scans a long generated 4K video with subtitles, and follows sarspot's own memory. Linux only."""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path

from common import REPOSITORY, SARSPOT, measure, scan

CLIP_S = 20
SPEED_PX_S, PX_M = 100, 0.022


def write_flight(video: Path, minutes: int, fps: int) -> None:
    """Flies north over ground that repeats, with the demo's five people on every 22 m."""
    scene, clip = REPOSITORY / "models/demo/synthetic-scene.jpg", video.with_name("clip.mp4")
    # Every other strip is mirrored, since twins within one frame would mislead the tracker.
    strips = "scale=1920:1000,pad=3840:1000:0:0:0x707050,split[a][b];[b]hflip[c];[a][c]vstack"
    scenery = f"{strips},loop=-1:1,tile=1x3,loop=-1:1,setpts=N/{fps}/TB"
    view = f"crop=3840:2160:0:2000-{SPEED_PX_S}*t,format=yuv420p"
    ffmpeg = ["ffmpeg", "-v", "error", "-nostdin"]
    encode = ["-t", str(CLIP_S), "-r", str(fps), "-preset", "veryfast", str(clip)]
    subprocess.run([*ffmpeg, "-i", str(scene), "-vf", f"{scenery},{view}", *encode], check=True)
    repeat = ["-stream_loop", str(60 * minutes // CLIP_S - 1), "-i", str(clip), "-c", "copy"]
    subprocess.run([*ffmpeg, *repeat, str(video)], check=True)
    with video.with_suffix(".srt").open("w") as file:
        for second in range(60 * minutes + 1):
            start = time.strftime("%H:%M:%S", time.gmtime(second))
            lat = 46.5 + second * SPEED_PX_S * PX_M / 111_160
            pose = f"[latitude: {lat:.6f}] [longitude: 7.980000] [rel_alt: 58.6] [focal_len: 24.00]"
            print(f"{start},000 --> {start},999\n{pose} [gb_yaw: 0 gb_pitch: -90]\n", file=file)


def with_camera_bit_rate(clip: Path) -> Path:
    """A sensor's noise fills the 100 Mbit/s at which drones record 4K. A short part is repeated."""
    part, noisy = clip.with_name("part.mp4"), clip.with_name("noisy.mp4")
    rate = "-t 4 -vf noise=alls=6:allf=t -preset veryfast -b:v 100M -maxrate 100M -bufsize 100M"
    measure("ffmpeg", "-nostdin", "-i", clip, *rate.split(), part)
    measure("ffmpeg", "-nostdin", "-stream_loop", "4", "-i", part, "-c", "copy", noisy)
    return noisy


def compare_with_decoding(clip: Path) -> None:
    """A scan's CPU time includes that of its own ffmpeg."""
    decoding_s = measure("ffmpeg", "-nostdin", "-i", clip, "-f", "null", "-").cpu_s
    quick_s = scan(clip, "--effort=quick").cpu_s
    print(
        f"CPU at {8e-6 * clip.stat().st_size / CLIP_S:.0f} Mbit/s: quick {quick_s:.1f} s; "
        f"ffmpeg {decoding_s:.1f} s; {quick_s / decoding_s:.2f}x"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=25)
    parser.add_argument("--fps", type=int, default=30)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as output:
        write_flight(video := Path(scratch, "flight.mp4"), args.minutes, args.fps)
        compare_with_decoding(clip := video.with_name("clip.mp4"))
        compare_with_decoding(with_camera_bit_rate(clip))
        options = ["--effort=quick", "--out", f"{scratch}/out"]
        run = subprocess.Popen([SARSPOT, "scan", video, *options], stdout=output)
        peaks_mb = []
        while run.poll() is None:
            status = Path(f"/proc/{run.pid}/status").read_text()
            peaks_mb += [int(kib) * 1024 / 1e6 for kib in re.findall(r"VmHWM:\s*(\d+)", status)]
            time.sleep(0.2)
        output.seek(0)
        print(output.read().split("\n\n")[-1], end="")
    early_mb = peaks_mb[len(peaks_mb) // 10]
    print(
        f"Peak memory beside ffmpeg: {early_mb:.0f} MB after a tenth, {peaks_mb[-1]:.0f} MB in all"
    )


if __name__ == "__main__":
    main()
