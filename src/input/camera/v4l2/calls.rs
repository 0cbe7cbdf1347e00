//! The kernel's capture interface, through the `v4l` crate's raw calls.
//!
//! Its own streams cannot drive multi-planar devices, and fail for ever after one timeout.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use rustix::event::PollFlags;
use rustix::mm::{MapFlags, ProtFlags};
use rustix::time::{ClockId, clock_gettime};
use v4l::buffer::{Flags as BufferFlags, Type};
use v4l::capability::Flags;
use v4l::v4l_sys::{
    v4l2_buffer, v4l2_fmtdesc, v4l2_format, v4l2_frmsizeenum, v4l2_plane, v4l2_requestbuffers,
};
use v4l::v4l2::vidioc::*;

use crate::imaging::Buffer;

const BUFFERS: u32 = 3;
const MAX_PLANES: usize = 3;
/// Bounds a driver that never ends a list.
const MAX_LISTED: u32 = 256;
/// An older stamp is from some other clock.
const MAX_AGE_S: f64 = 10.0;

pub struct Device {
    /// By buffer, then by plane. They are unmapped before the device is closed.
    buffers: Vec<Vec<Mapping>>,
    /// With several planes, the bytes of each that hold rows.
    plane_bytes: Vec<usize>,
    file: v4l::Device,
    is_multi_planar: bool,
}

pub struct Granted {
    pub code: u32,
    pub size_px: [u32; 2],
    pub stride_bytes: u32,
    pub is_full_range: bool,
    pub is_bt709: bool,
}

pub struct Taken {
    /// The planes, one after another.
    pub bytes: Buffer,
    pub age_s: f64,
    pub is_spoilt: bool,
}

struct Mapping {
    start: *mut c_void,
    length: usize,
}

// SAFETY: a mapping belongs to the process, and only its one owner reads it.
unsafe impl Send for Mapping {}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: mmap gave this range, and no slice of it outlives `Device::take`.
        _ = unsafe { v4l::v4l2::munmap(self.start, self.length) };
    }
}

/// Only for V4L2's structures, which are plain integers and pointers.
fn blank<T: Copy>() -> T {
    // SAFETY: for those, zero is valid, and is what the kernel wants in reserved fields.
    unsafe { std::mem::zeroed() }
}

impl Device {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = v4l::Device::with_path(path)?;
        let flags = file.query_caps()?.capabilities;
        if !flags.intersects(Flags::VIDEO_CAPTURE | Flags::VIDEO_CAPTURE_MPLANE) {
            return Err(io::Error::other("it does not capture video"));
        }
        let is_multi_planar = !flags.contains(Flags::VIDEO_CAPTURE);
        Ok(Device { buffers: Vec::new(), plane_bytes: Vec::new(), file, is_multi_planar })
    }

    fn kind(&self) -> u32 {
        (if self.is_multi_planar { Type::VideoCaptureMplane } else { Type::VideoCapture }) as u32
    }

    /// `T` must be the structure that `request` is defined with.
    fn call<T>(&self, request: _IOC_TYPE, mut argument: T) -> io::Result<T> {
        // SAFETY: every caller here passes that structure, and any planes that it points to are alive.
        unsafe { v4l::v4l2::ioctl(self.file.handle().fd(), request, (&raw mut argument).cast()) }?;
        Ok(argument)
    }

    pub fn formats(&self) -> Vec<u32> {
        let listed = |index| {
            self.call(VIDIOC_ENUM_FMT, v4l2_fmtdesc { index, type_: self.kind(), ..blank() }).ok()
        };
        (0..MAX_LISTED).map_while(listed).map(|format| format.pixelformat).collect()
    }

    /// Empty if the driver takes a range of sizes.
    pub fn sizes(&self, pixel_format: u32) -> Vec<[u32; 2]> {
        const DISCRETE: u32 = 1;
        let listed = |index| {
            self.call(VIDIOC_ENUM_FRAMESIZES, v4l2_frmsizeenum { index, pixel_format, ..blank() })
                .ok()
        };
        let sizes = (0..MAX_LISTED).map_while(listed).filter(|size| size.type_ == DISCRETE);
        // SAFETY: the type says that this member of the union is set.
        sizes
            .map(|size| unsafe { size.__bindgen_anon_1.discrete })
            .map(|size| [size.width, size.height])
            .collect()
    }

    pub fn set_format(&mut self, code: u32, [width, height]: [u32; 2]) -> io::Result<Granted> {
        const COLORSPACE_REC709: u32 = 3;
        const COLORSPACE_JPEG: u32 = 7;
        const ENCODING_709: u32 = 2;
        const FULL_RANGE: u32 = 1;
        let mut wanted = v4l2_format { type_: self.kind(), ..blank() };
        // Both members of the union start with these three.
        (wanted.fmt.pix.width, wanted.fmt.pix.height, wanted.fmt.pix.pixelformat) =
            (width, height, code);
        let format = self.call(VIDIOC_S_FMT, wanted)?.fmt;
        // SAFETY: both members are plain integers, and only the one that the driver set is used.
        let (single, multi, encodings) = unsafe {
            (
                format.pix,
                format.pix_mp,
                [
                    format.pix.__bindgen_anon_1.ycbcr_enc,
                    format.pix_mp.__bindgen_anon_1.ycbcr_enc.into(),
                ],
            )
        };
        let planes = multi.plane_fmt;
        let (stride_bytes, colorspace, encoding, range) = match self.is_multi_planar {
            false => (single.bytesperline, single.colorspace, encodings[0], single.quantization),
            true => {
                (planes[0].bytesperline, multi.colorspace, encodings[1], multi.quantization.into())
            }
        };
        let plane_count =
            if self.is_multi_planar && multi.num_planes > 1 { multi.num_planes.into() } else { 0 };
        let rows = [single.height, single.height / 2, single.height / 2];
        self.plane_bytes = planes
            .iter()
            .zip(rows)
            .take(plane_count)
            .map(|(plane, rows)| plane.bytesperline as usize * rows as usize)
            .collect();
        Ok(Granted {
            code: single.pixelformat,
            size_px: [single.width, single.height],
            stride_bytes,
            is_full_range: range == FULL_RANGE || range == 0 && colorspace == COLORSPACE_JPEG,
            is_bt709: encoding == ENCODING_709 || encoding == 0 && colorspace == COLORSPACE_REC709,
        })
    }

    /// Gives the buffer, and its planes in the multi-planar form whichever kind the device is.
    fn call_on_buffer(
        &self,
        request: _IOC_TYPE,
        index: u32,
    ) -> io::Result<(v4l2_buffer, Vec<v4l2_plane>)> {
        let mut planes: [v4l2_plane; MAX_PLANES] = blank();
        let mut buffer =
            v4l2_buffer { index, type_: self.kind(), memory: v4l::Memory::Mmap as u32, ..blank() };
        if self.is_multi_planar {
            (buffer.m.planes, buffer.length) = (planes.as_mut_ptr(), MAX_PLANES as u32);
        }
        let buffer = self.call(request, buffer)?;
        if !self.is_multi_planar {
            // SAFETY: a mapped single-planar buffer has this member of the union set.
            let offset = unsafe { buffer.m.offset };
            (planes[0].bytesused, planes[0].length, planes[0].m.mem_offset) =
                (buffer.bytesused, buffer.length, offset);
        }
        Ok((buffer, planes[..self.plane_bytes.len().max(1)].to_vec()))
    }

    pub fn start(&mut self) -> io::Result<()> {
        let wanted = v4l2_requestbuffers {
            count: BUFFERS,
            type_: self.kind(),
            memory: v4l::Memory::Mmap as u32,
            ..blank()
        };
        for index in 0..self.call(VIDIOC_REQBUFS, wanted)?.count {
            let map = |plane: v4l2_plane| {
                let (length, access) =
                    (plane.length as usize, (ProtFlags::READ | ProtFlags::WRITE).bits() as i32);
                let (shared, file) = (MapFlags::SHARED.bits() as i32, self.file.handle().fd());
                // SAFETY: the kernel picks the address, and gave this offset for mapping this plane.
                let start = unsafe {
                    v4l::v4l2::mmap(
                        std::ptr::null_mut(),
                        length,
                        access,
                        shared,
                        file,
                        plane.m.mem_offset as _,
                    )
                }?;
                Ok(Mapping { start, length })
            };
            let mappings = self
                .call_on_buffer(VIDIOC_QUERYBUF, index)?
                .1
                .into_iter()
                .map(map)
                .collect::<io::Result<_>>()?;
            self.buffers.push(mappings);
            self.call_on_buffer(VIDIOC_QBUF, index)?;
        }
        self.call(VIDIOC_STREAMON, self.kind()).map(drop)
    }

    /// A copy of the next frame, or `None` if there is none within `patience`.
    pub fn take(&mut self, patience: Duration) -> io::Result<Option<Taken>> {
        let waited =
            self.file.handle().poll(PollFlags::IN.bits() as i16, patience.as_millis() as i32);
        let (buffer, planes) = match waited.and_then(|_| self.call_on_buffer(VIDIOC_DQBUF, 0)) {
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                return Ok(None);
            }
            outcome => outcome?,
        };
        let mut parts = Vec::new();
        let mappings = self.buffers.get(buffer.index as usize).into_iter().flatten();
        for (index, (mapping, plane)) in mappings.zip(planes).enumerate() {
            // SAFETY: the mapping is this long, and the driver leaves it alone until it is queued again.
            let whole =
                unsafe { std::slice::from_raw_parts(mapping.start.cast::<u8>(), mapping.length) };
            let used =
                whole.get(plane.data_offset as usize..plane.bytesused as usize).unwrap_or_default();
            parts.push(
                self.plane_bytes.get(index).and_then(|&rows| used.get(..rows)).unwrap_or(used),
            );
        }
        let bytes = Buffer::joining(&parts);
        self.call_on_buffer(VIDIOC_QBUF, buffer.index)?;

        let (flags, now, stamp) =
            (BufferFlags::from(buffer.flags), clock_gettime(ClockId::Monotonic), buffer.timestamp);
        let age_s = now.tv_sec as f64 - stamp.tv_sec as f64 + now.tv_nsec as f64 / 1e9
            - stamp.tv_usec as f64 / 1e6;
        let age_s = if (0.0..MAX_AGE_S).contains(&age_s) { age_s } else { 0.0 };
        Ok(Some(Taken { bytes, age_s, is_spoilt: flags.contains(BufferFlags::ERROR) }))
    }
}
