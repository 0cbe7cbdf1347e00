# Runs in the guest. /dev/video0 is single-planar and /dev/video1 multi-planar.
# A small model is in /bin, since an emulated CPU takes a minute to start the built-in one.
set -eu
modprobe vivid n_devs=2 node_types=0x1,0x1 multiplanar=1,2 num_inputs=1,1 input_types=0,0
cd /tmp

fly() {
  rm -rf mission
  sarspot fly --model /bin --out mission --link serial:no-radio:57600 --size 320x180 --source "$@" >log 2>&1 &
}

await() {
  for _ in $(seq 600); do
    if eval "$1"; then return; fi
    sleep 0.2
  done
  echo "never true: $1"
  cat log
  exit 1
}

stop() {
  kill $!
  wait $!
}

recorded() {
  ls mission/frames 2>/dev/null | grep -c jpg
}

searched() {
  cat mission/detections.jsonl 2>/dev/null | grep -vc '"error"'
}

# It has recovered once two more frames are searched, since one may have been under way.
await_frames() {
  await "[ \$(searched) -gt $(($(searched) + 1)) ]"
}

for case in 0:YUYV 0:UYVY 0:NV12 0:YU12 0:RGB3 0:BGR3 0:GREY 0:Y16 1:YUYV 1:NV12 1:YU12; do
  v4l2-ctl -d "${case%:*}" -c osd_text_mode=2
  fly "/dev/video${case%:*}" --format "${case#*:}"
  await '[ $(recorded) -gt 0 ]'
  stop
  echo "FRAME $case $(base64 -w0 mission/frames/0000001*.jpg)"
done

for device in 0 1; do
  set_control() { v4l2-ctl -d $device -c "$1"; }
  # Only a new view is recorded, so the bars lie flat until it has recovered.
  set_control test_pattern=3
  fly /dev/video$device
  await_frames

  await 'set_control inject_v4l2_buf_flag_error=1; grep -q "marked the frame as corrupt" mission/detections.jsonl'
  await_frames

  set_control percentage_of_dropped_buffers=100
  await 'grep -q "has stalled" log && grep -q "CAMERA STALLED" log'
  set_control percentage_of_dropped_buffers=0
  await_frames

  set_control inject_fatal_streaming_error=1
  await 'grep -q "failed or was unplugged" log'
  await_frames

  # vivid comes back once its last user has let go of it.
  opened=$(grep -c capturing log)
  set_control disconnect=1 || true
  await "[ \$(grep -c capturing log) -gt $opened ]"
  await_frames
  before=$(recorded)
  set_control test_pattern=0
  await "[ \$(recorded) -gt $before ]"
  await_frames
  stop
  echo "FRAME $device:recovered $(base64 -w0 "mission/frames/$(ls mission/frames | grep jpg | tail -1)")"
done

fly /dev/video0 --format mjpeg
await 'grep -q "it offers only YUYV" log'
stop
sarspot fly --model /bin --out mission --link serial:no-radio:57600 --size 333x222 >log 2>&1 &
await 'grep -q "to one of: 320x180, 640x360" log'
stop
echo ALL RECOVERED
